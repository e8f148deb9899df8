//! Lays anchors from elsewhere onto a commit. The new anchors come from that commit alone.

use foldhash::{HashMap, HashSet};
use miette::Result;

use super::subject::Subject;
use crate::git::Repo;
use crate::model::anchor::runs;
use crate::model::lines::{self, LineHash, weight};
use crate::model::sketch::name_print;
use crate::model::{Anchor, FileChange, Span};
use crate::track::locate::{Found, Haystack, IN_PLACE, Line, Needle, Rival};

/// Anchors to be laid onto a commit.
pub struct Source<'a> {
    pub anchors: &'a [Anchor],
    /// The place of the anchors' commit among those of all the sources.
    pub order: usize,
    /// The commit is known to hold the anchors' change. Its diff may have paired equal lines in
    /// another way than theirs did, so lines that it does not show as added are looked at too.
    pub is_held: bool,
    /// The commit is known to descend from the anchors', so a lone line needs no context.
    pub trusting: bool,
    /// The commit is the author's own new version, so lines in the place of the old ones count.
    pub own_rewrite: bool,
    /// Lines that the record holds in this history already.
    pub held: &'a HashSet<LineHash>,
}

/// What became of one span that its commit had added.
#[derive(Clone, Debug, Default)]
pub struct Fate {
    /// The numbers of its anchor and of the span in it.
    pub of: (usize, usize),
    pub weight: u32,
    pub found: u32,
    /// On how many sides its context agreed.
    pub sides: u8,
    /// Its nearest neighbours on both sides are what they were.
    pub in_place: bool,
    /// It is in its own file, which may have been renamed or moved with the whole project.
    pub at_home: bool,
    /// It is in a file of the same name, in whatever folder.
    pub same_name: bool,
    /// Other lines stand in its place.
    pub edited: bool,
    /// The number of the changed file that it lies in, and its spans there.
    placed: Option<(usize, Vec<Span>)>,
}

/// The winners of each line, by the number of its file.
type Taken = HashMap<(usize, usize), Vec<Rival>>;

/// A file of the commit, prepared once for all the sources.
struct File<'a> {
    lines: Vec<&'a [u8]>,
    prints: Vec<LineHash>,
    added: Vec<bool>,
    haystack: Haystack,
}

impl<'a> File<'a> {
    fn new(change: &'a FileChange) -> Self {
        let lines = lines::list(&change.new);
        let prints = lines::hashes_of(lines.iter().copied());
        Self { haystack: Haystack::new(&prints), added: change.added_mask(), lines, prints }
    }
}

/// Finds, among the lines that the commit adds, the spans that each source's commit had added.
pub fn own_spans(subject: &Subject, sources: &[Source<'_>]) -> Vec<Vec<Fate>> {
    let mut fates: Vec<Vec<_>> = sources.iter().map(unfound).collect();
    let mut at_home = HashMap::<usize, Vec<_>>::default();
    for (source, fates) in fates.iter().enumerate() {
        let homes: Vec<_> =
            sources[source].anchors.iter().map(|anchor| home(subject, &anchor.path)).collect();
        for (number, fate) in fates.iter().enumerate() {
            homes[fate.of.0]
                .into_iter()
                .for_each(|file| at_home.entry(file).or_default().push((source, number)));
        }
    }
    let mut taken = Taken::default();
    for (file, wanted) in at_home {
        search(subject, sources, (file, true), &wanted, &mut fates, &mut taken);
    }

    // The rest may have moved to another file before the commits were squashed.
    let span = |source: usize, fate: &Fate| &sources[source].anchors[fate.of.0].spans[fate.of.1];
    let strays = |fates: &[Vec<Fate>], added: &HashSet<LineHash>| -> Vec<_> {
        let all = fates.iter().enumerate().flat_map(|(source, fates)| {
            fates.iter().enumerate().map(move |(number, fate)| (source, number, fate))
        });
        let present = |span: &Span| {
            span.lines
                .iter()
                .filter(|print| print.is_telling() && added.contains(print))
                .map(|print| print.weight())
                .sum::<u32>()
        };
        all.filter(|&(source, _, fate)| {
            present(span(source, fate)) > 2 * fate.found && fate.found * 2 < fate.weight
        })
        .map(|(source, number, _)| (source, number))
        .collect()
    };
    if !strays(&fates, &subject.outline.added).is_empty() {
        for (file, change) in subject.changes.iter().enumerate() {
            let mut wanted = strays(&fates, &change.added().into_iter().collect());
            wanted.retain(|&(source, number)| {
                sources[source].anchors[fates[source][number].of.0].path != change.path
            });
            if !wanted.is_empty() {
                search(subject, sources, (file, false), &wanted, &mut fates, &mut taken);
            }
        }
    }
    fates
}

fn unfound(source: &Source<'_>) -> Vec<Fate> {
    let spans = source.anchors.iter().enumerate().flat_map(|(a, anchor)| {
        anchor.spans.iter().enumerate().map(move |(s, span)| ((a, s), span))
    });
    let free = |span: &Span| {
        span.lines
            .iter()
            .filter(|print| !source.held.contains(print))
            .map(|print| print.weight())
            .sum()
    };
    let fates = spans.filter(|(_, span)| !span.old).map(|(of, span)| Fate {
        of,
        weight: free(span),
        ..Fate::default()
    });
    fates.filter(|fate| fate.weight > 0).collect()
}

/// Looks for some spans in one changed file.
fn search(
    subject: &Subject,
    sources: &[Source<'_>],
    (number, at_home): (usize, bool),
    wanted: &[(usize, usize)],
    fates: &mut [Vec<Fate>],
    taken: &mut Taken,
) {
    let file = File::new(&subject.changes[number]);
    let rival = |source: usize| Rival { commit: sources[source].order, link: source };
    let needle = |&(source, fate): &(usize, usize)| {
        let (Source { anchors, trusting, .. }, (anchor, span)) =
            (&sources[source], fates[source][fate].of);
        Needle {
            span: &anchors[anchor].spans[span],
            rival: Some(rival(source)),
            trusting: *trusting && at_home,
        }
    };
    let needles: Vec<_> = wanted.iter().map(needle).collect();
    let is_free = |taken: &Taken, source: usize, line: usize| {
        let rivals = taken.get(&(number, line)).into_iter().flatten();
        !sources[source].held.contains(&file.prints[line])
            && rivals.into_iter().all(|other| other.can_share_with(rival(source)))
    };
    let found = file.haystack.find(&needles, |needle, line| match wanted[needle].0 {
        source if !is_free(taken, source, line) => Line::Barred,
        source if !file.added[line] && at_home && sources[source].is_held => Line::Unlikely,
        _ => Line::open_if(file.added[line]),
    });
    for (&(source, _), found) in wanted.iter().zip(&found) {
        found
            .lines
            .iter()
            .for_each(|&(_, line)| taken.entry((number, line)).or_default().push(rival(source)));
    }
    for ((&(source, fate), needle), found) in wanted.iter().zip(&needles).zip(found) {
        let open = |&line: &usize| file.added[line] && is_free(taken, source, line);
        let (fate, source) = (&mut fates[source][fate], &sources[source]);
        if !at_home && (found.weight <= fate.found || !found.has_moved()) {
            continue;
        }
        let mut exact: Vec<_> =
            file.haystack.exact(needle.span, &found).into_iter().flatten().collect();
        exact.retain(|line| {
            needle.span.skip == 0
                || open(line)
                || found.lines.iter().any(|(_, found)| found == line)
        });
        let mut edited: Vec<_> =
            file.haystack.edited(needle.span, &found).into_iter().filter(open).collect();
        edited.retain(|line| exact.binary_search(line).is_err());
        let was_edited = !edited.is_empty();
        if source.own_rewrite {
            exact.append(&mut edited);
            exact.sort_unstable();
        } else if found.lines.is_empty() && edited.len().max(needle.span.lines.len()) > 2 {
            // A whole block that is gone was replaced, not edited.
            edited.clear();
        }
        let spans = |lines, edited| {
            runs(lines)
                .into_iter()
                .map(|range| Span::over(&file.lines, range))
                .map(move |span| Span { edited, ..span })
        };
        let spans = spans(exact, needle.span.edited)
            .chain(spans(edited, true))
            .filter(|span| span.len > 0)
            .collect();
        *fate = Fate {
            found: found.weight,
            sides: found.sides,
            in_place: found.agreement >= IN_PLACE,
            at_home: at_home
                && is_same_file(&source.anchors[fate.of.0].path, &subject.changes[number]),
            same_name: at_home,
            edited: was_edited,
            placed: Some((number, spans)),
            ..fate.clone()
        };
    }
}

fn is_same_file(path: &str, change: &FileChange) -> bool {
    path == change.path
        || path == change.old_path()
        || (change.old_blob.is_some() && is_rerooted(path, &change.path))
}

/// Whether two paths differ only by folders at the top, as after a history filter.
fn is_rerooted(one: &str, other: &str) -> bool {
    one.ends_with(&format!("/{other}")) || other.ends_with(&format!("/{one}"))
}

/// The changed file that a path most likely became: by name, then by most shared folders.
fn home(subject: &Subject, path: &str) -> Option<usize> {
    let exact =
        subject.changes.iter().position(|change| change.path == path || change.old_path() == path);
    exact.or_else(|| {
        let paths = subject.changes.iter().map(|change| change.path.as_str());
        subject.outline.names.contains(&name_print(path)).then(|| most_alike(path, paths)).flatten()
    })
}

fn most_alike<'a>(path: &str, paths: impl Iterator<Item = &'a str>) -> Option<usize> {
    let shared =
        |other: &str| path.rsplit('/').zip(other.rsplit('/')).take_while(|(a, b)| a == b).count();
    let scored =
        paths.enumerate().map(|(number, other)| (shared(other), std::cmp::Reverse(number)));
    scored.filter(|&(shared, _)| shared > 0).max().map(|(_, number)| number.0)
}

/// The anchors on the commit: the own spans that were found, then whatever of the rest is in its files.
pub fn anchors(
    repo: &Repo,
    subject: &Subject,
    from: &[Anchor],
    fates: &[Fate],
) -> Result<Vec<Anchor>> {
    let mut anchors = Vec::new();
    for fate in fates {
        if let Some((file, spans)) = fate.placed.clone().filter(|(_, spans)| !spans.is_empty()) {
            add(&mut anchors, &subject.changes[file], from[fate.of.0].given, spans);
        }
    }
    for anchor in from {
        let rest: Vec<_> =
            anchor.spans.iter().filter(|span| span.old || span.lines.is_empty()).collect();
        if rest.is_empty() && !anchor.spans.is_empty() {
            continue;
        }
        let Some(change) = file_for(repo, subject, anchor)? else { continue };
        if anchor.spans.is_empty() {
            anchors.push(Anchor::whole(&change.path, change.new_blob, &change.new, anchor.given));
            continue;
        }
        let file = File::new(&change);
        add(
            &mut anchors,
            &change,
            anchor.given,
            rest.into_iter().flat_map(|span| anywhere(&file, span)).collect(),
        );
    }
    Ok(anchors)
}

fn add(anchors: &mut Vec<Anchor>, change: &FileChange, given: bool, spans: Vec<Span>) {
    let same = |anchor: &&mut Anchor| {
        anchor.path == change.path && anchor.given == given && !anchor.spans.is_empty()
    };
    match anchors.iter_mut().rev().find(same) {
        Some(anchor) => anchor.spans.extend(spans),
        None if spans.is_empty() => {}
        None => anchors.push(Anchor {
            path: change.path.clone(),
            blob: change.new_blob,
            given,
            spans,
            ..Anchor::default()
        }),
    }
}

/// Finds a span among all of a file's lines, added or not.
fn anywhere(file: &File<'_>, span: &Span) -> Vec<Span> {
    if span.lines.is_empty() {
        let place = file.haystack.between_contexts(span).map(|gap| gap.start);
        return place
            .map(|line| Span { old: span.old, ..Span::over(&file.lines, line..line) })
            .into_iter()
            .collect();
    }
    let found: Found = file.haystack.find_one(span);
    let mut lines: Vec<_> = file.haystack.exact(span, &found).into_iter().flatten().collect();
    lines.extend(file.haystack.edited(span, &found).into_iter().filter(|&line| file.added[line]));
    lines.sort_unstable();
    if found.weight * 4 < weight(&span.lines) && lines.len() == found.lines.len() {
        return Vec::new();
    }
    let spans =
        runs(lines).into_iter().flat_map(|range| Span::named(&file.lines, range, &file.added));
    spans.map(|new| Span { edited: span.edited, ..new }).collect()
}

/// The commit's version of an anchor's file or folder, whether or not the commit changed it.
fn file_for(repo: &Repo, subject: &Subject, anchor: &Anchor) -> Result<Option<FileChange>> {
    let changed = |path: &str| {
        subject.changes.iter().find(|change| change.path == path || change.old_path() == path)
    };
    let unchanged = |path: String, blob: Option<_>| {
        let new = blob.map(|blob| repo.objects().text(blob)).transpose()?.unwrap_or_default();
        Ok(Some(FileChange { path, new_blob: blob, new, ..FileChange::default() }))
    };
    if let Some(change) = changed(&anchor.path) {
        return Ok(Some(change.clone()));
    }
    if let Some(entry) = repo.objects().place(subject.commit.tree, &anchor.path)? {
        return unchanged(anchor.path.clone(), Some(entry.id).filter(|_| !entry.is_folder));
    }
    // A history filter may have moved every path.
    let mut files = repo.objects().files(subject.commit.tree)?;
    files.retain(|(path, blob)| {
        is_rerooted(path, &anchor.path) || (Some(*blob) == anchor.blob && changed(path).is_some())
    });
    match most_alike(&anchor.path, files.iter().map(|(path, _)| path.as_str()))
        .or((files.len() == 1).then_some(0))
        .map(|number| files.swap_remove(number))
    {
        Some((path, _)) if changed(&path).is_some() => Ok(changed(&path).cloned()),
        Some((path, blob)) => unchanged(path, Some(blob)),
        None => Ok(None),
    }
}
