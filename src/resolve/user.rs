//! Lets the user's own skills answer inside a repository: below the repository's, and above the bundled ones.

use std::sync::Arc;

use super::{InclusionReason, Reach, Resolution, ResolvedSkill, Resolver, SkillQuery};
use crate::common::{Diagnostic, Location, Result, Rule, words};

impl<'p> Resolver<'p> {
    pub(crate) fn users_resolver(&self) -> Option<Result<Resolver<'p>>> {
        self.project.users_set().map(Resolver::new)
    }

    /// What to say of a `name` that the project lacks: a near one, or that it is the user's own.
    pub(crate) fn hint_for_unknown<'n>(
        &self,
        name: &str,
        known: impl Iterator<Item = &'n str> + Clone,
    ) -> String {
        let with_users = self.project.with_users_set();
        let users = with_users.users_set().and_then(|users| Resolver::new(users).ok());
        if users.is_some_and(|users| users.summaries().iter().any(|summary| *summary.name == *name)) {
            return "it is one of your own skills; add `-g`".to_owned();
        }
        words::did_you_mean(name, known).unwrap_or("`navyk list` shows what there is".to_owned())
    }

    /// Adds the user's skills to `out`, which has the repository's answer to `query`.
    pub(super) fn add_users_skills(&self, query: SkillQuery, out: &mut Resolution) {
        let is_taken = |out: &Resolution, name: &str| {
            let is_declared = out.get(name).is_some_and(|found| found.reason == InclusionReason::Declared);
            is_declared || out.failure(name).is_some() || !self.shared.is_enabled(name)
        };
        if query.reach == Reach::Declared || query.name.is_some_and(|name| is_taken(out, name)) {
            return;
        }
        // Whatever is wrong with the user's set must not stop the repository's skills.
        let (user, disabled) = match self
            .users_resolver()
            .map(|user| Ok((user?, self.project.users_disabled_here()?)))
        {
            None => return,
            Some(Ok(found)) => found,
            Some(Err(error)) => {
                return out.diagnostics.extend(
                    Location::path("your own settings").explain(error).into_iter().map(Diagnostic::tolerated),
                );
            }
        };
        let mut theirs = user.resolve(SkillQuery { reach: Reach::Declared, ..query });
        theirs
            .skills
            .retain(|found| !is_taken(out, &found.skill.name) && !disabled.contains(&found.skill.name));
        theirs.failures.retain(|failure| !is_taken(out, &failure.name) && !disabled.contains(&failure.name));
        out.skills.retain(|found| {
            let name = &found.skill.name;
            let is_replaced = theirs.get(name).is_some() || theirs.failure(name).is_some();
            found.reason == InclusionReason::Declared || (user.shared.is_enabled(name) && !is_replaced)
        });
        let as_users = |found: Arc<ResolvedSkill>| {
            Arc::new(ResolvedSkill { is_users: true, ..Arc::unwrap_or_clone(found) })
        };
        out.skills.extend(theirs.skills.into_iter().map(as_users));
        out.skills.sort_by(|a, b| a.skill.name.cmp(&b.skill.name));
        for mut failure in theirs.failures {
            let unlocked = |found: Diagnostic| match found.rule {
                Rule::StaleLock => found
                    .location
                    .report(found.rule, format!("`{}` is not locked", failure.name))
                    .with_severity(found.severity)
                    .help("run `navyk sync -g`"),
                _ => found,
            };
            failure.diagnostics =
                std::mem::take(&mut failure.diagnostics).into_iter().map(unlocked).collect();
            out.failures.push(failure);
        }
        out.failures.sort_by(|a, b| a.name.cmp(&b.name));
        out.diagnostics.extend(theirs.diagnostics.into_iter().map(Diagnostic::tolerated));
    }
}
