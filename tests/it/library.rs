//! The public API, as another crate calls it.

use navyk::{Arguments, ErrorKind, Network, Options, Origin, Project, Reach, Rule};

use crate::support::*;

/// Offline, so that nothing is fetched with this process's environment.
fn open(app: &Repo) -> Project {
    let mut options = Options::from_env().unwrap();
    (options.cache, options.network, options.allow) = (Some(app.cache()), Network::Offline, None);
    options.trust = vec![app.top()];
    Project::open(&app.path, options).unwrap()
}

#[test]
fn the_library_answers_as_the_command_does() {
    let app = Repo::project();
    app.upstream("up", &[])
        .write("notes/SKILL.md", typed("notes", "{who: {required: true}}", "For {{ who }}."))
        .commit();
    app.local("broken", "---\nname: [\n---\n").ok("add ../up");
    let project = open(&app);
    let listing = project.resolve(Reach::Declared).unwrap();
    assert_eq!(
        listing.skills.iter().map(|skill| (&*skill.name, skill.origin)).collect::<Vec<_>>(),
        [("notes", Origin::Import)]
    );
    assert_eq!(listing.diagnostics[0].location.file(), ".sourcecraft/skills/broken/SKILL.md");
    assert!(project.lint().unwrap().iter().any(|found| found.rule == Rule::InvalidYaml));
    let arguments = Arguments { bare: vec!["us".to_owned()], ..Arguments::default() };
    assert_eq!(project.render("notes", &arguments).unwrap().prompt, app.ok("run notes us"));
    let error = project.render("notes", &Arguments::default()).unwrap_err();
    assert!(
        error.kind == ErrorKind::Usage
            && error.to_string().contains("missing `who`")
            && error.hints.is_empty(),
        "{error}"
    );
    assert_eq!(
        open(app.write(AI, "skills: [")).resolve(Reach::Available).unwrap_err().kind,
        ErrorKind::Content
    );
}
