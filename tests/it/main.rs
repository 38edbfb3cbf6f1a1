//! Tests of the real binary on real git repositories, with a file for each area.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod support;

mod add;
mod branches;
mod crashes;
mod docs;
mod fetching;
mod fleet;
mod formats;
mod library;
mod limits;
mod lint;
mod machine;
mod mcp;
mod model;
mod outlets;
mod pages;
mod pre_commit;
mod reading;
mod resolving;
mod run;
mod sarif;
mod schemas;
mod select;
mod settings;
mod sync;
mod teams;
mod trust;
mod update;
