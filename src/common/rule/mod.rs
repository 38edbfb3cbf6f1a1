//! Every kind of problem that navyk reports, with its stable id and its explanation.

mod table;

pub use table::Rule;

use serde::Serialize;

/// How much a problem matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Works here, but may not elsewhere.
    Note,
    /// Probably not what the author meant.
    Warning,
    /// Wrong.
    Error,
}

impl Severity {
    /// The word for it in messages.
    pub fn word(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

macro_rules! rules {
    ($($(#[doc = $doc:literal])+ $variant:ident = $id:literal, $severity:ident;)+) => {
        /// A kind of problem.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Rule {
            $($(#[doc = $doc])+ $variant,)+
        }

        impl Rule {
            /// Every rule.
            pub const ALL: &[Rule] = &[$(Rule::$variant,)+];

            /// The stable id.
            pub fn id(self) -> &'static str {
                match self { $(Rule::$variant => $id,)+ }
            }

            /// The severity unless navyk.yaml sets another.
            pub fn severity(self) -> Severity {
                match self { $(Rule::$variant => Severity::$severity,)+ }
            }

            /// What the rule finds, why that matters and what to do, in Markdown.
            pub fn explanation(self) -> String {
                let lines: &[&str] = match self { $(Rule::$variant => &[$($doc,)+],)+ };
                lines.iter().flat_map(|line| [line.strip_prefix(' ').unwrap_or(line), "\n"]).collect()
            }
        }
    };
}
use rules;

impl Rule {
    /// Whether navyk.yaml may set its severity. It may not for a policy, or where navyk could not read what it checks.
    pub(crate) fn is_adjustable(self) -> bool {
        use Rule::{SourceNotAllowed, Unavailable, UncheckedImport, UntrustedSource, Unusable};
        !matches!(self, SourceNotAllowed | UntrustedSource | Unavailable | Unusable | UncheckedImport)
    }

    /// The rule with this id.
    pub fn from_id(id: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|rule| rule.id() == id)
    }
}
