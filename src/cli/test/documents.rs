//! Test results as JUnit XML and as Markdown. Cases and answers are strangers' text, and stay text in both.

use super::text;
use crate::common::escape;
use crate::ops::{CaseResult, TestReport, TestStatus};

pub fn junit(tested: &TestReport) -> String {
    let mut out = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"navyk\">\n".to_owned();
    for cases in tested.cases.chunk_by(|a, b| a.skill == b.skill) {
        let count = |status| cases.iter().filter(|case| case.status == status).count();
        let [failures, errors, skipped] =
            [TestStatus::Failed, TestStatus::Error, TestStatus::Skipped].map(count);
        let (name, tests) = (attribute(&cases[0].skill), cases.len());
        out += &format!(
            "  <testsuite name={name} tests=\"{tests}\" failures=\"{failures}\" errors=\"{errors}\" skipped=\"{skipped}\">\n"
        );
        out.extend(cases.iter().map(junit_case));
        out += "  </testsuite>\n";
    }
    // CI shows only this file, and must not show a run as green that fails for another reason than a case.
    if let Some(error) =
        tested.error().filter(|_| !tested.diagnostics.is_empty() || text::troubled(tested).next().is_none())
    {
        let causes = tested.diagnostics.iter().map(ToString::to_string);
        let message = attribute(&[error.message].into_iter().chain(causes).collect::<Vec<_>>().join("; "));
        out += "  <testsuite name=\"navyk\" tests=\"1\" failures=\"0\" errors=\"1\" skipped=\"0\">\n";
        out += &format!(
            "    <testcase classname=\"navyk\" name=\"the run\"><error message={message}/></testcase>\n"
        );
        out += "  </testsuite>\n";
    }
    out + "</testsuites>\n"
}

fn junit_case(case: &CaseResult) -> String {
    let class = attribute(&format!("{}.{}", case.skill, text::kind(case.kind)));
    let (name, file, line) = (attribute(&case.name), attribute(&case.path), case.line);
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

pub fn markdown(tested: &TestReport, is_dry_run: bool) -> String {
    let mut out = format!(
        "## Skill tests\n\n{}\n\n| Skill | Kind | Result |\n|---|---|---|\n",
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
