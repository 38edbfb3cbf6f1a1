//! The table that `fleet` prints.

use crate::support::*;

#[test]
fn each_repository_is_shown_with_the_commit_and_the_ref_that_it_pins() {
    let one = Repo::project().beside("fleet/one");
    let upstream = one.upstream("up", &["a"]);
    let old = upstream.commit();
    one.ok("add ../../up");
    let new = upstream.write("README.md", "The skill is as it was.").commit();
    upstream.git(&["tag", "v2"]);
    for (name, flags) in [("two", ""), ("three", ""), ("tagged", "--ref v2")] {
        one.beside(&format!("fleet/{name}")).ok(&format!("add ../../up {flags}"));
    }
    let table = one.ok("-C .. fleet . --outdated");
    let mut rows: Vec<String> =
        table.lines().skip(1).map(|row| row.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    let (old, new) = (&old[..7], &new[..7]);
    let mut expected = [
        "a identical 4 all".to_owned(),
        format!("{old} 1 one"),
        format!("{new} 2 three, two"),
        format!("{new} (tag:v2) 1 tagged"),
    ];
    rows[1..].sort();
    expected[1..].sort();
    assert_eq!(rows, expected);
}
