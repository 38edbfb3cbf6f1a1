//! Sets projects up with made-up skills, the same on every run.

use crate::support::Repo;

/// Numbers that depend only on `seed`.
fn numbers(seed: usize) -> impl FnMut() -> usize {
    let mut state = seed as u64;
    move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize
    }
}

/// About `bytes` of prose.
pub fn prose(seed: usize, bytes: usize) -> String {
    let syllables: Vec<&str> =
        "re view lease ser vice con fig de ploy test ing ment qui ry lo ba".split(' ').collect();
    let mut next = numbers(seed);
    let word = |at| {
        (0..2 + next() % 2).map(|_| syllables[next() % 16]).collect::<String>()
            + if at % 18 == 0 { ".\n\n" } else { " " }
    };
    (1..=bytes / 8).map(word).collect()
}

/// Bytes that do not compress.
pub fn noise(seed: usize, bytes: usize) -> Vec<u8> {
    std::iter::repeat_with(numbers(seed)).take(bytes).map(|number| number as u8).collect()
}

/// Writes `count` skills into `folder`. Each has a body of 4.5 KB, and `files` other files of about `size` bytes,
/// every eighth of them binary.
pub fn skills(repo: &Repo, folder: &str, count: usize, files: usize, size: usize) {
    for number in 0..count {
        let (name, about) = (format!("skill-{number}"), prose(number, 100));
        let head = format!("---\nname: {name}\ndescription: Helps to {about}for service {number}.\n---\n");
        repo.write(
            &format!("{folder}/{name}/SKILL.md"),
            format!("{head}See [the guide](0.md).\n\n{}", prose(number, 4500)),
        );
        for file in 0..files {
            let seed = count + number * files + file;
            match file % 8 {
                7 => repo.write(&format!("{folder}/{name}/{file}.bin"), noise(seed, 2 * size)),
                _ => repo.write(&format!("{folder}/{name}/{file}.md"), prose(seed, size)),
            };
        }
    }
}

/// Deletes those of `paths` that are there.
pub fn clear(app: &Repo, paths: &[&str]) {
    paths.iter().filter(|path| app.has(path)).for_each(|path| app.delete(path));
}
