//! Questions and tables on a pseudo-terminal of 24 rows.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, LocalModes, OptionalActions, Winsize};

use crate::support::*;

const ROWS: u16 = 24;
/// Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

struct Terminal {
    navyk: Child,
    keyboard: File,
    output: Receiver<Vec<u8>>,
    parser: vt100::Parser,
}

impl Terminal {
    fn start(app: &Repo, line: &str, columns: u16) -> Self {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let keyboard = File::from(pty::openpt(flags).unwrap());
        pty::unlockpt(&keyboard).unwrap();
        let device = pty::ioctl_tiocgptpeer(&keyboard, flags).unwrap();
        termios::tcsetwinsize(&device, Winsize { ws_row: ROWS, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 })
            .unwrap();
        // Keys come faster than a person's, and must wait unchanged while navyk draws.
        let mut modes = termios::tcgetattr(&device).unwrap();
        modes.local_modes -= LocalModes::ECHO | LocalModes::ICANON | LocalModes::ISIG;
        termios::tcsetattr(&device, OptionalActions::Now, &modes).unwrap();

        let mut command = app.with_env("TERM", "xterm").command(&line.split(' ').collect::<Vec<_>>());
        command.stdin(device.try_clone().unwrap()).stdout(device.try_clone().unwrap()).stderr(device);
        let (mut screen, (sender, output)) = (keyboard.try_clone().unwrap(), mpsc::channel());
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(length @ 1..) = screen.read(&mut bytes) {
                let _ = sender.send(bytes[..length].to_vec());
            }
        });
        Self {
            navyk: command.spawn().unwrap(),
            keyboard,
            output,
            parser: vt100::Parser::new(ROWS.try_into().unwrap(), columns.try_into().unwrap(), 0),
        }
    }

    fn text(&self) -> String {
        self.parser.screen().contents()
    }

    /// Types `keys`, and waits until the screen has `phrase`.
    #[track_caller]
    fn press(&mut self, keys: &str, phrase: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        while !self.text().contains(phrase) {
            let bytes = self.output.recv_timeout(PATIENCE);
            self.parser.process(&bytes.unwrap_or_else(|_| panic!("no `{phrase}` in:\n{}", self.text())));
        }
    }

    /// Types the last `keys`, and checks that navyk leaves the cursor visible.
    fn finish(&mut self, keys: &str) -> ExitStatus {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        while let Ok(bytes) = self.output.recv_timeout(PATIENCE) {
            self.parser.process(&bytes);
        }
        assert!(!self.parser.screen().hide_cursor());
        self.navyk.wait().unwrap()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.navyk.kill();
    }
}

fn project_beside_a_large_pack() -> Repo {
    let app = Repo::project();
    let upstream = app.upstream("up", &[]);
    for number in 0..300 {
        let text = format!("---\ndescription: {}\n---\nText.\n", "Long 说明 words. ".repeat(20));
        upstream.write(&format!("skills/s{number:03}/SKILL.md"), text);
    }
    upstream.commit();
    app
}

#[test]
fn the_picker_fits_the_screen_filters_and_keeps_its_marks() {
    let app = project_beside_a_large_pack();
    let mut terminal = Terminal::start(&app, "add ../up", 80);
    terminal.press("", "enter confirms");
    assert!(terminal.text().starts_with("? Skills to add"), "{}", terminal.text());
    assert_eq!(terminal.text().matches("[ ] s0").count(), 20);
    assert!((0..ROWS).all(|row| !terminal.parser.screen().row_wrapped(row)));

    terminal.press("S217 ", "[x] s217");
    terminal.press("\x7f\x7f\x7f04", "s049");
    assert!(terminal.finish("\x1b[B \r").success());
    let settings = app.read(AI);
    let paths: Vec<&str> = settings.lines().filter_map(|line| line.trim().strip_prefix("path: ")).collect();
    assert_eq!(paths, ["skills/s041", "skills/s217"]);
}

#[test]
fn escape_and_control_c_leave_the_picker_and_add_nothing() {
    let app = project_beside_a_large_pack();
    for (key, ending) in [("\x1b", (Some(2), None)), ("\x03", (None, Some(2)))] {
        let mut terminal = Terminal::start(&app, "add ../up", 80);
        terminal.press(" ", "[x] s000");
        let status = terminal.finish(key);
        assert_eq!((status.code(), status.signal()), ending);
        assert!(!app.has(AI));
    }
}

#[test]
fn each_kind_of_input_is_asked_for() {
    let app = Repo::project();
    let inputs = "{n: {type: number, required: true}, c: {options: [red, blue], required: true}, \
        b: {type: bool, required: true}, l: {type: list, options: [x, y], required: true}}";
    app.local("s", typed("s", inputs, "Got {{ n }} {{ c }} {{ l }}<< if b >> and yes<< endif >>."));
    let mut terminal = Terminal::start(&app, "run s", 80);
    terminal.press("\r", "a value is required");
    terminal.press("x\r", "number");
    terminal.press("\x7f7\r", "enter chooses");
    terminal.press("bl\r", "y/n");
    terminal.press("y\r", "enter confirms");
    assert!(terminal.finish("y \r").success());
    assert_has(&terminal.text(), &["Got 7 blue y and yes."]);
}

#[test]
fn a_narrow_terminal_cuts_no_command_of_a_search() {
    let app = Repo::project();
    app.upstream("a-pack-with-a-long-name", &["docker-with-a-long-name"]);
    let mut terminal = Terminal::start(&app, "search docker --in ../a-pack-with-a-long-name", 40);
    assert!(terminal.finish("").success());
    assert_has(
        &terminal.text(),
        &["…\n  navyk add ../a-pack-with-a-long-name --skill docker-with-a-long-name"],
    );
}

#[test]
fn github_is_offered_when_sourcecraft_lacks_the_repository() {
    let app = Repo::project();
    app.mirror("https://git.sourcecraft.dev/acme/skills.git", app.top().join("nothing").to_str().unwrap());
    app.mirror("https://github.com/acme/skills.git", app.upstream("up", &["a"]).path.to_str().unwrap());
    for (keys, is_taken) in [("n\r", false), ("y\r", true)] {
        let mut terminal = Terminal::start(&app, "add acme/skills", 80);
        terminal.press("", "Look for acme/skills on GitHub?");
        assert_eq!((terminal.finish(keys).success(), app.has(AI)), (is_taken, is_taken));
    }
    assert_has(&app.read(AI), &["repo: https://github.com/acme/skills.git"]);
}

#[test]
fn a_slow_search_of_history_shows_its_progress() {
    let app = Repo::project();
    let (upstream, forge) = (app.upstream("up", &["a"]), Forge::serve(&app));
    upstream.write("skills/a/SKILL.md", skill("a", "a v2")).commit();
    let entry = serde_json::json!({"source": forge.url("up"), "sourceType": "git"});
    app.write("skills-lock.json", serde_json::json!({"skills": {"a": entry}}).to_string());
    app.write(".agents/skills/a/SKILL.md", skill("a", "a v1"));
    forge.state().latency = Duration::from_millis(400);
    let mut terminal = Terminal::start(&app, "adopt", 120);
    // The bar may be cleared again before the screen is looked at.
    let drawn: Vec<u8> =
        std::iter::from_fn(|| terminal.output.recv_timeout(PATIENCE).ok()).flatten().collect();
    assert_has(&String::from_utf8_lossy(&drawn), &["receiving history"]);
    assert!(terminal.finish("").success());
}
