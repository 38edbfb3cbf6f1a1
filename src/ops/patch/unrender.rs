//! Carries an edit of a rendered text back to the text that it was rendered from.

use similar::{Algorithm, DiffTag, capture_diff_slices};

/// `source` with the edit that turned `written` into `edited`. `mended` is `source` line for line, with its paths as
/// `written` has them. The error is a line of `written` that was edited and that the source does not have.
pub fn unrender(source: &str, mended: &str, written: &str, edited: &str) -> Result<String, String> {
    if source == written {
        return Ok(edited.to_owned());
    }
    let [source, mended, written, edited] =
        [source, mended, written, edited].map(|text| text.lines().collect::<Vec<_>>());
    // For each line of `written`, the line of `source` that it is.
    let mut origins = vec![None; written.len()];
    for operation in capture_diff_slices(Algorithm::Patience, &mended, &written) {
        if let (DiffTag::Equal, from, to) = operation.as_tag_tuple() {
            to.zip(from).for_each(|(at, origin)| origins[at] = Some(origin));
        }
    }

    let (mut lines, mut copied) = (Vec::<&str>::new(), 0);
    for operation in capture_diff_slices(Algorithm::Patience, &written, &edited) {
        let (tag, old, new) = operation.as_tag_tuple();
        if tag == DiffTag::Equal {
            continue;
        }
        let mut replaced = vec![];
        for at in old.clone() {
            replaced.push(origins[at].ok_or_else(|| written[at].to_owned())?);
        }
        let after_previous = old.start.checked_sub(1).and_then(|at| Some(origins[at]? + 1));
        let before_next = origins.get(old.end).map_or(Some(source.len()), |origin| *origin);
        let start = replaced.first().copied().or(after_previous).or(before_next);
        let start = start.ok_or_else(|| written[old.start].to_owned())?;
        lines.extend(&source[copied..start.max(copied)]);
        lines.extend(&edited[new]);
        copied = copied.max(start);
        // Between the replaced lines, the source may have some that were not rendered.
        for origin in replaced {
            lines.extend(&source[copied.min(origin)..origin]);
            copied = origin + 1;
        }
    }
    lines.extend(&source[copied..]);
    Ok(lines.iter().flat_map(|line| [*line, "\n"]).collect())
}

#[cfg(test)]
mod tests {
    use super::unrender;

    #[test]
    fn an_edit_beside_a_filled_line_is_kept_and_one_of_that_line_is_refused() {
        let (source, written) =
            ("A\nfor {{ who }}\nB\n../x\n", "A\nfor users\nB\nup/x\n\n## Inputs\n- who\n");
        let back = |from: &str, to: &str| {
            unrender(source, &source.replace("../", "up/"), written, &written.replacen(from, to, 1))
        };
        assert_eq!(back("B\n", "").unwrap(), "A\nfor {{ who }}\n../x\n");
        assert_eq!(back("A\n", "A2\nA3\n").unwrap(), "A2\nA3\nfor {{ who }}\nB\n../x\n");
        assert_eq!(back("users\n", "users\nnew\n").unwrap(), "A\nfor {{ who }}\nnew\nB\n../x\n");
        assert_eq!(back("up/x\n", "").unwrap(), "A\nfor {{ who }}\nB\n");
        assert_eq!(back("- who\n", "- who\nEnd.\n").unwrap(), format!("{source}End.\n"));
        assert_eq!(back("users", "devs").unwrap_err(), "for users");
        assert_eq!(back("## Inputs\n", "## Inputs\nnew\n").unwrap_err(), "- who");
    }
}
