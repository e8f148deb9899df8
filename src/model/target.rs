//! Places in a repository, as people name them.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Lines counted from 1, with both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LineRange {
    pub start: u32,
    pub end: u32,
}

impl LineRange {
    pub fn overlaps(self, other: Self) -> bool {
        self.start <= other.end && other.start <= self.end
    }

    /// The same lines as indexes from 0.
    pub fn indexes(self) -> Range<usize> {
        self.start.saturating_sub(1) as usize..self.end as usize
    }

    pub fn from_indexes(indexes: Range<usize>) -> Self {
        Self { start: indexes.start as u32 + 1, end: indexes.end as u32 }
    }

    /// Reads `12`, `12-20`, `12,20`, `L12` or `L12-L20`.
    fn parse(text: &str) -> Option<Self> {
        let number = |text: &str| {
            let digits = text.strip_prefix(['L', 'l']).unwrap_or(text);
            let numeric = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
            numeric.then(|| digits.parse().unwrap_or(u32::MAX))
        };
        let (start, end) = text.split_once(['-', ',']).unwrap_or((text, text));
        Some(Self { start: number(start)?, end: number(end)? })
    }
}

impl fmt::Display for LineRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.start == self.end {
            write!(f, "{}", self.start)
        } else {
            write!(f, "{}-{}", self.start, self.end)
        }
    }
}

/// A file, some of its lines, or a folder. The path is from the repository's root,
/// with forward slashes; the root itself is the empty path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Target {
    pub path: String,
    pub lines: Option<LineRange>,
}

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("{target} names no lines of a file that has {}", crate::text::count(*length, "line"))]
#[diagnostic(help("lines count from 1, and a range gives its first line first"))]
pub struct NoSuchLines {
    target: Target,
    length: usize,
}

impl Target {
    /// Checks the lines against a file of `length` lines.
    pub fn check_lines(&self, length: usize) -> Result<(), NoSuchLines> {
        match self.lines {
            Some(LineRange { start, end })
                if start == 0 || start > end || end as usize > length =>
            {
                Err(NoSuchLines { target: self.clone(), length })
            }
            _ => Ok(()),
        }
    }

    pub fn whole(path: impl Into<String>) -> Self {
        Self { path: path.into(), lines: None }
    }

    /// Splits `PATH`, `PATH:12`, `PATH:12-20` or `PATH#L12`, leaving the path as typed. It also
    /// takes what compilers and grep print: `PATH:12:5` and `PATH:12:`.
    pub fn split(text: &str) -> Self {
        let bare = text.strip_suffix(':').unwrap_or(text);
        let is_number = |text: &str| !text.is_empty() && text.bytes().all(|b| b.is_ascii_digit());
        if let Some((line, column)) = bare.rsplit_once(':')
            && is_number(column)
            && let Some(target) = Self::with_lines(line)
        {
            return target;
        }
        Self::with_lines(bare).unwrap_or_else(|| Self::whole(text))
    }

    fn with_lines(text: &str) -> Option<Self> {
        let (path, lines) = text.rsplit_once([':', '#'])?;
        Some(Self { path: path.to_owned(), lines: Some(LineRange::parse(lines)?) })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.path.is_empty() { "." } else { &self.path })?;
        self.lines.map_or(Ok(()), |lines| write!(f, ":{lines}"))
    }
}

/// Whether `path` is `folder` or lies under it.
pub fn is_within(path: &str, folder: &str) -> bool {
    let rest = path.strip_prefix(folder);
    folder.is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_split_off_in_every_spelling() {
        for (text, shown) in [
            ("a.py:12", "a.py:12"),
            ("a.py:3:5", "a.py:3"),
            ("a.py:3:5:", "a.py:3"),
            ("a.py:3:", "a.py:3"),
            ("a.py:12-20", "a.py:12-20"),
            ("a.py#L12-L20", "a.py:12-20"),
            ("a: b.py:3,4", "a: b.py:3-4"),
        ] {
            let target = Target::split(text);
            assert!(target.lines.is_some(), "{text}");
            assert_eq!(target.to_string(), shown);
        }
        assert_eq!(Target::split("c#/a:b.cs"), Target::whole("c#/a:b.cs"));
    }
}
