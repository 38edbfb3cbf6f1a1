//! Tests of the real binary on real git repositories, with a file for each area.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod support;

mod add;
mod adopt;
mod authors;
mod branches;
mod crashes;
mod docs;
mod fetching;
mod fleet;
mod formats;
mod gate;
mod histories;
mod ignored;
mod layers;
mod library;
mod limits;
mod lint;
mod machine;
mod marketplaces;
mod mcp;
mod merges;
mod model;
mod monorepo;
mod moves;
mod on_disk;
mod outlets;
mod outside;
mod packs;
mod pages;
mod patches;
mod pins;
mod pre_commit;
mod races;
mod reading;
mod resolving;
mod review;
mod run;
mod sarif;
mod schemas;
mod search;
mod select;
mod settings;
mod sync;
mod teams;
#[cfg(target_os = "linux")]
mod terminal;
mod testing;
mod transports;
mod trust;
mod update;
mod user;
mod variables;
mod verbose;
mod versions;
