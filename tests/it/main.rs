//! Tests of the real binary on real git repositories, with a file for each area.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod support;

mod add;
mod crashes;
mod fetching;
mod reading;
mod resolving;
mod run;
mod settings;
mod sync;
mod trust;
mod update;
