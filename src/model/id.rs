//! Names for ledger entries and for git objects.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use sha2::{Digest, Sha256};

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("{0:?} is not a full hexadecimal id")]
pub struct BadId(String);

/// The name of a ledger entry: the first half of the SHA-256 of its stored bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id([u8; 16]);

impl Id {
    pub fn of(bytes: &[u8]) -> Self {
        Self::from_bytes(&Sha256::digest(bytes)[..16]).expect("half a digest is an id")
    }

    pub fn random() -> Self {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).expect("the system has a source of randomness");
        Self(bytes)
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        bytes.try_into().ok().map(Self)
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

/// The id of a git object, under SHA-1 or SHA-256.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Oid {
    bytes: [u8; 32],
    len: u8,
}

impl Oid {
    pub fn from_bytes(raw: &[u8]) -> Option<Self> {
        let len = [20, 32].into_iter().find(|&len| usize::from(len) == raw.len())?;
        let mut bytes = [0; 32];
        bytes[..raw.len()].copy_from_slice(raw);
        Some(Self { bytes, len })
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.len.into()]
    }

    /// Whether this is the id that git uses for "no object".
    pub fn is_null(&self) -> bool {
        self.bytes == [0; 32]
    }
}

macro_rules! hexadecimal {
    ($name:ident, $short:literal) => {
        impl $name {
            /// The prefix shown to people.
            pub fn short(&self) -> String {
                self.to_string()[..$short].to_owned()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&faster_hex::hex_string(self.as_bytes()))
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }

        impl FromStr for $name {
            type Err = BadId;

            fn from_str(text: &str) -> Result<Self, BadId> {
                let mut buffer = [0; 32];
                let bytes = buffer.get_mut(..text.len() / 2).filter(|_| text.len() % 2 == 0);
                bytes
                    .and_then(|bytes| {
                        faster_hex::hex_decode(text.as_bytes(), bytes).ok()?;
                        Self::from_bytes(bytes)
                    })
                    .ok_or_else(|| BadId(text.to_owned()))
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                if serializer.is_human_readable() {
                    serializer.collect_str(self)
                } else {
                    serializer.serialize_bytes(self.as_bytes())
                }
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                if deserializer.is_human_readable() {
                    return String::deserialize(deserializer)?.parse().map_err(de::Error::custom);
                }
                Self::from_bytes(<&[u8]>::deserialize(deserializer)?)
                    .ok_or_else(|| de::Error::custom("an id has the wrong length"))
            }
        }
    };
}

hexadecimal!(Id, 8);
hexadecimal!(Oid, 10);
