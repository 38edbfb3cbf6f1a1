//! Tells the commonest licences by their wording.

/// An SPDX id, and phrases that its text has. The first that fits counts.
const KNOWN: &[(&str, &[&str])] = &[
    ("Apache-2.0", &["apache license version 2.0"]),
    ("AGPL-3.0", &["gnu affero general public license version 3"]),
    ("LGPL-3.0", &["gnu lesser general public license version 3"]),
    ("LGPL-2.1", &["gnu lesser general public license version 2.1"]),
    ("GPL-3.0", &["gnu general public license version 3"]),
    ("GPL-2.0", &["gnu general public license version 2"]),
    ("MPL-2.0", &["mozilla public license version 2.0"]),
    ("CC-BY-NC-SA-4.0", &["attribution-noncommercial-sharealike 4.0"]),
    ("CC-BY-NC-4.0", &["attribution-noncommercial 4.0"]),
    ("CC-BY-SA-4.0", &["attribution-sharealike 4.0"]),
    ("CC-BY-4.0", &["attribution 4.0 international"]),
    ("CC0-1.0", &["cc0 1.0"]),
    (
        "MIT",
        &[
            "permission is hereby granted free of charge",
            "the above copyright notice and this permission notice",
        ],
    ),
    ("MIT", &["mit license"]),
    ("ISC", &["permission to use copy modify and/or distribute this software for any purpose"]),
    ("BSD-3-Clause", &["redistribution and use in source and binary forms", "neither the name"]),
    ("BSD-2-Clause", &["redistribution and use in source and binary forms"]),
    ("Unlicense", &["free and unencumbered software released into the public domain"]),
];

/// A licence names itself in this many words from its start. Further on it may name others.
const OPENING_WORDS: usize = 160;

/// The SPDX id of the licence that `text` reads like.
pub fn identify(text: &str) -> Option<&'static str> {
    let opening: Vec<&str> = text.split_whitespace().take(OPENING_WORDS).collect();
    let opening = opening.join(" ").to_lowercase().replace(',', "");
    KNOWN.iter().find(|(_, phrases)| phrases.iter().all(|phrase| opening.contains(phrase))).map(|(id, _)| *id)
}
