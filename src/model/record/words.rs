//! The fields of a record that take one of a few words. Storage, JSON and flags spell them alike.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$meta:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, clap::ValueEnum)]
        pub enum $name {
            $($(#[$meta])* #[serde(rename = $word)] #[value(name = $word)] $variant,)+
        }

        impl $name {
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
}

words!(Kind {
    #[default]
    Decision = "decision",
    Observation = "observation",
    Lesson = "lesson",
});

words!(Status {
    #[default]
    Active = "active",
    Proposed = "proposed",
    Rejected = "rejected",
    Superseded = "superseded",
    Retired = "retired",
    Reverted = "reverted",
});

impl Status {
    pub fn in_force(self) -> bool {
        matches!(self, Self::Active | Self::Proposed)
    }
}

words!(Decider {
    #[default]
    Person = "person",
    Agent = "agent",
});

words!(Confidence {
    Low = "low",
    #[default]
    Medium = "medium",
    High = "high",
});

words!(
    /// How a record was captured.
    Mechanism {
        #[default]
        Manual = "manual",
        Mcp = "mcp",
        Question = "question",
        Approval = "approval",
        Plan = "plan",
        Companion = "companion",
        Transcript = "transcript",
        Import = "import",
        Adr = "adr",
        Trailer = "trailer",
    }
);
