//! What came of one case on one version of a skill.

use crate::common::{Error, SkillName};

#[derive(Clone, Debug)]
pub enum Outcome {
    /// Why it was not tried.
    Skipped(&'static str),
    /// A run failed to run, so there is no score.
    Error(Error),
    /// It was decided without a model.
    Exact(Run),
    /// The runs of a model or an agent; never none.
    Sampled(Vec<Run>),
}

#[derive(Clone, Debug, Default)]
pub struct Run {
    /// How many of the case's checks held.
    pub score: usize,
    /// Why the others did not. A run passes if there is none.
    pub complaints: Vec<String>,
    /// The other skill that a request of this one went to.
    pub taken_by: Option<SkillName>,
}

impl Run {
    /// A run of `size` checks.
    pub fn of(size: usize, complaints: Vec<String>) -> Self {
        Self { score: size.saturating_sub(complaints.len()), complaints, taken_by: None }
    }

    pub fn has_passed(&self) -> bool {
        self.complaints.is_empty()
    }
}

impl Outcome {
    pub fn runs(&self) -> &[Run] {
        match self {
            Self::Skipped(_) | Self::Error(_) => &[],
            Self::Exact(run) => std::slice::from_ref(run),
            Self::Sampled(runs) => runs,
        }
    }

    pub fn passes(&self) -> usize {
        self.runs().iter().filter(|run| run.has_passed()).count()
    }

    /// Whether most of its runs did.
    pub fn has_passed(&self) -> bool {
        2 * self.passes() > self.runs().len()
    }
}

/// A case's outcome with the skill, and what that is compared with.
#[derive(Clone, Debug)]
pub struct Arms<T> {
    pub with: T,
    /// Without any skill; only an eval has it.
    pub without: Option<T>,
    /// With the skill as it was.
    pub before: Option<T>,
}

impl<T> Arms<T> {
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        std::iter::once(&self.with).chain(&self.without).chain(&self.before)
    }

    pub fn map<U>(&self, change: impl Fn(&T) -> U) -> Arms<U> {
        Arms {
            with: change(&self.with),
            without: self.without.as_ref().map(&change),
            before: self.before.as_ref().map(&change),
        }
    }
}
