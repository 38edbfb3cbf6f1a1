//! A team plays random histories on real repositories. Throughout, no pin changes unreported, no edit is lost, no
//! ignored text leaves its file, and the gate gives the author and a fresh clone one verdict.
//!
//! `NAVYK_TEST_HISTORIES=0..1000` plays those seeds.
#![cfg(unix)]

mod model;
mod team;

use crate::support::*;
use team::{Counts, SKILLS, Team};

const COPIES: [&str; 2] = [".claude", ".agents"];

impl Team {
    /// One thing that somebody does to one of `skills`.
    fn work(&mut self, skills: &[&'static str]) {
        let declared: Vec<&str> =
            skills.iter().copied().filter(|name| self.text(AI).contains(&format!("skills/{name}"))).collect();
        let any = self.pick(skills);
        let name = if declared.is_empty() { any } else { self.pick(&declared) };
        let choice = self.pick(&[
            "add",
            "add",
            "add",
            "update",
            "update",
            "update",
            "update all",
            "remove",
            "input",
            "instruct",
            "input",
            "unset",
            "remove",
            "copy",
            "comment",
            "local",
            "rarely",
        ]);
        let line = match choice {
            "add" => format!("add ../up --skill {any}"),
            "update" | "update all" => {
                self.publish(&[name, any]);
                if choice == "update" { format!("update {name}") } else { "update".to_owned() }
            }
            "instruct" => format!("set {name} --instructions {}", self.fresh("say")),
            "input" => format!("set {name} -i who={}", self.fresh("team")),
            "unset" => format!("set {name} --unset who"),
            "remove" => format!("remove {name}"),
            _ => return self.edit_by_hand(choice, name),
        };
        self.navyk(&line);
    }

    fn edit_by_hand(&mut self, what: &str, name: &str) {
        let word = self.fresh("edit");
        self.log.push(format!("by hand: {what} {name} {word}"));
        let copy = format!(".claude/skills/{name}/{}", self.pick(&["SKILL.md", "crlf.txt"]));
        match what {
            "copy" if self.app.has(&copy) => {
                self.app.write(&copy, format!("{}{word}\n", self.text(&copy)));
            }
            "comment" => {
                self.app.write(AI, format!("{}# {word}\n", self.text(AI)));
            }
            "local" => {
                let file = self.fresh("note");
                self.app.write(&format!(".sourcecraft/skills/own/{file}.md"), format!("{file}\r\n"));
            }
            // A pin that is lost is made again, and that is reported too.
            "rarely" if self.app.has(LOCK) && self.pick(&[true, false, false]) => {
                self.app.delete(LOCK);
                self.navyk("sync");
            }
            _ => {}
        }
    }

    /// A few commits, each with the gate's verdict. The last one is in sync, but for any edits to its copies.
    fn commit_some_work(&mut self, skills: &[&'static str]) {
        for _ in 0..self.pick(&[1, 1, 2]) {
            for _ in 0..self.pick(&[1, 2, 3]) {
                self.work(skills);
            }
            if self.pick(&[true, false, false]) {
                self.commit_and_compare_verdicts();
            }
            let is_synced = self.sync_or_find_edits(&model::pins(&self.text(LOCK)));
            if !is_synced && self.pick(&[true, false]) {
                self.navyk("sync --force").exits(0);
            }
            self.app.save();
        }
    }

    /// Syncs. Only an edit to a copy may keep that from succeeding.
    fn sync_or_find_edits(&mut self, pins: &model::Facts) -> bool {
        let run = self.navyk_from(pins, "sync");
        if run.code != Some(0) {
            assert!(!self.edits(&COPIES).is_empty());
            run.exits(1).says(&["was edited"]);
            self.count("edits kept");
            return false;
        }
        true
    }

    /// Settles the meeting of three commits: an ancestor, ours and theirs. False if both sides changed one thing.
    fn settle(&mut self, commits: &[String; 3], has_conflicts: bool) -> bool {
        let merged = |path, read: fn(&str) -> model::Facts| {
            model::merged(commits.each_ref().map(|commit| read(&self.committed(commit, path))))
        };
        let (Some(pins), Some(settings)) = (merged(LOCK, model::pins), merged(AI, model::settings)) else {
            // Git may see no conflict where lines merely happen to fit, and then there is nothing to settle.
            if has_conflicts {
                self.app.refuses("sync", 1).says(&["both sides of the merge changed the same thing"]);
                self.count("clashes named");
            }
            return false;
        };
        if self.app.git(&["ls-files", "--unmerged", LOCK]).lines().count() == 3
            && self.pick(&[true, false, false, false])
        {
            let side = self.pick(&["--ours", "--theirs"]);
            self.git(&format!("checkout {side} {LOCK}"));
        }
        if !self.sync_or_find_edits(&pins) {
            self.navyk("sync --force").exits(0);
        }
        assert_eq!((model::pins(&self.text(LOCK)), model::settings(&self.text(AI))), (pins, settings));
        self.count(if has_conflicts { "conflicts settled" } else { "clean joins" });
        true
    }

    fn id(&self, commit: &str) -> String {
        self.app.git(&["rev-parse", commit])
    }

    fn merge(&mut self, branch: &str) {
        let commits = [self.app.git(&["merge-base", "HEAD", branch]), self.id("HEAD"), self.id(branch)];
        let has_conflicts = !self.git(&format!("merge --no-commit {branch}"));
        if !self.settle(&commits, has_conflicts) {
            assert!(self.git("reset -q --hard"));
        }
    }

    fn rebase(&mut self, branch: &str) {
        let (start, mut is_done) = (self.id("HEAD"), self.git(&format!("rebase {branch}")));
        while !is_done {
            let commits = ["REBASE_HEAD~", "HEAD", "REBASE_HEAD"].map(|commit| self.id(commit));
            if !self.settle(&commits, true) {
                assert!(self.git("rebase --abort") && self.id("HEAD") == start);
                return;
            }
            self.git("add -A");
            is_done = self.git("rebase --continue");
        }
    }

    fn play(&mut self) {
        self.navyk("add ../up --skill a --skill b --skill c").exits(0);
        self.app.save();
        for _ in 0..3 {
            let branch = self.fresh("topic");
            assert!(self.git(&format!("switch -qc {branch}")));
            // Mostly the two sides see to different skills, whose entries lie next to each other.
            let [theirs, ours] = self.pick(&[
                [&["a", "c", "e"][..], &["b", "d"]],
                [&["d", "e"], &["a", "b", "c"]],
                [&SKILLS, &SKILLS],
            ]);
            self.commit_some_work(theirs);
            assert!(self.git("switch -q main"));
            self.commit_some_work(ours);
            // Whatever upstream has now, nobody has reviewed.
            self.publish(&SKILLS);
            if self.pick(&[true, false]) {
                self.merge(&branch)
            } else {
                self.rebase(&branch)
            }
            if !self.sync_or_find_edits(&model::pins(&self.text(LOCK))) {
                self.navyk("sync --force").exits(0);
            }
            assert!(self.commit_and_compare_verdicts(), "the gate fails after a sync");
            if self.pick(&[true, false]) {
                self.settle_in();
            }
        }
    }
}

/// Plays every second seed from `first` on, so that two tests share the work.
fn play(first: u64) {
    let seeds = std::env::var("NAVYK_TEST_HISTORIES").unwrap_or("0..8".to_owned());
    let (start, end) = seeds.split_once("..").unwrap();
    let mut counts = Counts::new();
    for seed in (start.parse::<u64>().unwrap() + first..end.parse().unwrap()).step_by(2) {
        let mut team = Team::new(seed);
        team.play();
        team.counts.iter().for_each(|(what, count)| *counts.entry(what).or_default() += count);
    }
    println!("{counts:?}");
    for what in ["conflicts settled", "pins moved", "gates passed"] {
        assert!(counts.contains_key(what), "no {what}");
    }
}

#[test]
fn the_promises_hold_in_even_histories() {
    play(0);
}

#[test]
fn the_promises_hold_in_odd_histories() {
    play(1);
}
