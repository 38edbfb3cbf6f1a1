//! Test results as JUnit XML and as Markdown. Cases and answers are strangers' text, and stay text in both.

use super::text;
use crate::common::{Error, escape};
use crate::ops::{CaseResult, TestReport, TestStatus};

/// One document for all the projects of a run. A `project` is the path of a nested one.
#[derive(Default)]
pub struct Junit {
    suites: String,
}

impl Junit {
    pub fn add(&mut self, tested: &TestReport, project: Option<&str>) {
        for cases in tested.cases.chunk_by(|a, b| a.skill == b.skill) {
            let count = |status| cases.iter().filter(|case| case.status == status).count();
            let [failures, errors, skipped] =
                [TestStatus::Failed, TestStatus::Error, TestStatus::Skipped].map(count);
            let (name, tests) = (attribute(&within(project, &cases[0].skill)), cases.len());
            self.suites += &format!(
                "  <testsuite name={name} tests=\"{tests}\" failures=\"{failures}\" errors=\"{errors}\" skipped=\"{skipped}\">\n"
            );
            self.suites.extend(cases.iter().map(|case| junit_case(case, project)));
            self.suites += "  </testsuite>\n";
        }
        if let Some(error) = tested
            .error()
            .filter(|_| !tested.diagnostics.is_empty() || text::troubled(tested).next().is_none())
        {
            self.add_failure(&Error { diagnostics: tested.diagnostics.clone(), ..error }, project);
        }
    }

    /// CI shows only this file, and must not show a run as green that fails for another reason than a case.
    pub fn add_failure(&mut self, error: &Error, project: Option<&str>) {
        let causes = error.diagnostics.iter().map(ToString::to_string);
        let message =
            attribute(&[error.message.clone()].into_iter().chain(causes).collect::<Vec<_>>().join("; "));
        let name = attribute(&within(project, "navyk"));
        self.suites +=
            &format!("  <testsuite name={name} tests=\"1\" failures=\"0\" errors=\"1\" skipped=\"0\">\n");
        self.suites += &format!(
            "    <testcase classname={name} name=\"the run\"><error message={message}/></testcase>\n"
        );
        self.suites += "  </testsuite>\n";
    }

    pub fn document(&self) -> String {
        let declaration = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>";
        format!("{declaration}\n<testsuites name=\"navyk\">\n{}</testsuites>\n", self.suites)
    }
}

fn within(project: Option<&str>, name: &str) -> String {
    project.filter(|path| *path != ".").map_or(name.to_owned(), |path| format!("{path}/{name}"))
}

fn junit_case(case: &CaseResult, project: Option<&str>) -> String {
    let class = attribute(&format!("{}.{}", within(project, &case.skill), text::kind(case.kind)));
    let (name, file, line) = (attribute(&case.name), attribute(&within(project, &case.path)), case.line);
    let start = format!("    <testcase classname={class} name={name} file={file} line=\"{line}\"");
    let element = match case.status {
        TestStatus::Passed => return format!("{start}/>\n"),
        TestStatus::Failed => "failure",
        TestStatus::Error => "error",
        TestStatus::Skipped => "skipped",
    };
    format!("{start}><{element} message={}/></testcase>\n", attribute(&text::case_message(case)))
}

fn attribute(text: &str) -> String {
    format!("\"{}\"", escape::xml(&escape::line(text)).replace('"', "&quot;"))
}

pub fn markdown(tested: &TestReport, is_dry_run: bool, project: Option<&str>) -> String {
    let place = project.map(|path| format!(" in {}", cell(path))).unwrap_or_default();
    let mut out = format!(
        "## Skill tests{place}\n\n{}\n\n| Skill | Kind | Result |\n|---|---|---|\n",
        text::summary(tested, is_dry_run)
    );
    for group in &tested.skills {
        let findings = text::findings(group).join("; ");
        out += &format!("| {} | {} | {findings} |\n", cell(&group.skill), text::group_kind(group));
    }
    if text::troubled(tested).next().is_some() {
        out += "\n| Skill | Case | What went wrong |\n|---|---|---|\n";
    }
    for case in text::troubled(tested) {
        out += &format!(
            "| {} | {} | {} |\n",
            cell(&case.skill),
            cell(&case.name),
            cell(&text::case_message(case))
        );
    }
    out.extend(tested.diagnostics.iter().map(|found| format!("\nNot read: {}\n", cell(&found.to_string()))));
    if tested.skills.iter().any(|group| group.is_proxy) {
        out += &format!("\n{}\n", text::PROXY);
    }
    out
}

/// In a code span nothing is a link, an image or a mention.
fn cell(text: &str) -> String {
    format!("`{}`", escape::line(text).replace('`', "'").replace('|', "¦"))
}
