//! The file of postings: how it follows HEAD, and how it ranks.

use std::cmp::Reverse;
use std::path::Path;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use miette::{IntoDiagnostic, Result};
use rusqlite::{Connection, OpenFlags, OptionalExtension};

use crate::git::{Commit, Repo};
use crate::history::message;
use crate::model::Oid;
use crate::text::bm25;
use crate::text::postings::{Block, MOST_IN_A_BLOCK as MESSAGES_PER_BLOCK, Part, Posting};

const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS state (tip, boundary, messages, length);
    CREATE TABLE IF NOT EXISTS commits (number INTEGER PRIMARY KEY, id UNIQUE, time);
    CREATE TABLE IF NOT EXISTS postings (block, term, bytes);
    CREATE UNIQUE INDEX IF NOT EXISTS postings_term ON postings (term, block);";

pub struct Index(Connection);

impl Index {
    /// It fails, and does not wait, while the file is being written.
    pub fn for_reading(path: &Path) -> rusqlite::Result<Self> {
        let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        connection.busy_timeout(Duration::ZERO)?;
        // Few pages are read twice, and keeping them costs fresh memory.
        connection.execute_batch("PRAGMA cache_size = 16; BEGIN")?;
        Ok(Self(connection))
    }

    pub fn advanced_to(path: &Path, repo: &Repo, tip: Oid) -> Result<Self> {
        let index = Self(Connection::open(path).into_diagnostic()?);
        index.run(&format!("PRAGMA synchronous = OFF; BEGIN; {SCHEMA}"))?;
        let known = index.tip(repo)?;
        if known != Some(tip) {
            match known {
                Some(known) if repo.objects().has(known) => index.move_between(repo, known, tip)?,
                _ => index.fill(repo, tip)?,
            }
            let update = "UPDATE state SET tip = ?, boundary = ?";
            index.0.execute(update, (tip, boundary(repo)?)).into_diagnostic()?;
        }
        // Outside a transaction, each query that follows would lock the file anew.
        index.run("COMMIT; BEGIN")?;
        Ok(index)
    }

    /// None also if a shallow clone has been deepened since.
    pub fn tip(&self, repo: &Repo) -> Result<Option<Oid>> {
        let query = "SELECT tip FROM state WHERE boundary = ?";
        self.0.query_row(query, [boundary(repo)?], |row| row.get(0)).optional().into_diagnostic()
    }

    fn run(&self, statements: &str) -> Result<()> {
        self.0.execute_batch(statements).into_diagnostic()
    }

    fn fill(&self, repo: &Repo, tip: Oid) -> Result<()> {
        self.run(
            "DELETE FROM commits; DELETE FROM postings; DELETE FROM state;
            INSERT INTO state (messages, length) VALUES (0, 0)",
        )?;
        let mut change = Change::new(&self.0, Direction::Add);
        repo.graph().each_ancestor(tip, |commit| {
            change.add(&commit).into_diagnostic()?;
            Ok(true)
        })?;
        change.write().into_diagnostic()
    }

    fn move_between(&self, repo: &Repo, known: Oid, tip: Oid) -> Result<()> {
        let difference = repo.graph().difference(&[known], &[tip])?;
        let mut lost = Vec::new();
        for id in difference.lost {
            let delete = "DELETE FROM commits WHERE id = ? RETURNING number";
            let number = self.0.query_row(delete, [id], |row| row.get::<_, u32>(0));
            lost.extend(number.optional().into_diagnostic()?.map(|number| (number, id)));
        }
        lost.sort_unstable();
        let mut change = Change::new(&self.0, Direction::Remove);
        for (number, id) in lost {
            change.note(number, &repo.objects().commit(id)?).into_diagnostic()?;
        }
        change.write().into_diagnostic()?;

        let mut change = Change::new(&self.0, Direction::Add);
        for id in difference.gained {
            change.add(&repo.objects().commit(id)?).into_diagnostic()?;
        }
        change.write().into_diagnostic()
    }

    /// By BM25, and of equals the newest first.
    pub fn best(
        &self,
        wanted: &IndexSet<String>,
        fewest_terms: usize,
        limit: usize,
    ) -> Result<Vec<Oid>> {
        let mut scored = self.scores(wanted, fewest_terms).into_diagnostic()?;
        if scored.len() > limit {
            let (_, &mut (least, _), _) =
                scored.select_nth_unstable_by_key(limit - 1, |&it| Reverse(it));
            scored.retain(|&(score, _)| score >= least);
        }
        let query = "SELECT time, id FROM commits WHERE number = ?";
        let mut query = self.0.prepare(query).into_diagnostic()?;
        let mut ranked = Vec::new();
        for (score, number) in scored {
            let (time, id): (i64, Oid) =
                query.query_row([number], |row| row.try_into()).into_diagnostic()?;
            ranked.push((score, time, id));
        }
        ranked.sort_unstable();
        Ok(ranked.into_iter().rev().take(limit).map(|(_, _, id)| id).collect())
    }

    /// The score and number of each message that has enough of the terms. A score is the bits of a
    /// positive float, which sort as the float does.
    fn scores(
        &self,
        wanted: &IndexSet<String>,
        fewest_terms: usize,
    ) -> rusqlite::Result<Vec<(u32, u32)>> {
        let totals = "SELECT messages, length, (SELECT max(number) FROM commits) FROM state";
        let (messages, length, last): (u32, i64, Option<u32>) =
            self.0.query_row(totals, [], |row| row.try_into())?;
        let usual_length = length as f64 / f64::from(messages);

        let query = "SELECT block, bytes FROM postings INDEXED BY postings_term WHERE term = ?";
        let mut query = self.0.prepare(query)?;
        let mut uses = Vec::new();
        for term in wanted {
            let rows = query.query_map([term], |row| row.try_into())?;
            let by_block: HashMap<u32, Vec<u8>> = rows.collect::<rusqlite::Result<_>>()?;
            let holders = by_block.values().map(Vec::len).sum::<usize>() / Posting::BYTES;
            uses.push((bm25::rarity(messages.into(), holders as f64), by_block));
        }

        let mut scores = vec![0.0_f32; MESSAGES_PER_BLOCK as usize];
        let mut terms = vec![0_u8; MESSAGES_PER_BLOCK as usize];
        let mut scored = Vec::new();
        for block in 0..=last.unwrap_or_default() / MESSAGES_PER_BLOCK {
            for (rarity, by_block) in &uses {
                let Some(postings) = by_block.get(&block) else { continue };
                for Posting { place, count, length, .. } in Posting::all_in(postings) {
                    let place = usize::from(place);
                    let relative_length = f64::from(length) / usual_length;
                    scores[place] += bm25::score(*rarity, count.into(), relative_length) as f32;
                    terms[place] = terms[place].saturating_add(1);
                }
            }
            for (place, number) in (0..scores.len()).zip(block * MESSAGES_PER_BLOCK..) {
                if usize::from(terms[place]) >= fewest_terms {
                    scored.push((scores[place].to_bits(), number));
                }
            }
            scores.fill(0.0);
            terms.fill(0);
        }
        Ok(scored)
    }
}

fn boundary(repo: &Repo) -> Result<String> {
    Ok(repo.objects().shallow_boundary()?.iter().map(Oid::to_string).collect())
}

#[derive(Clone, Copy)]
enum Direction {
    Add,
    Remove,
}

/// Messages on their way into the index or out of it, in the order of their numbers.
struct Change<'a> {
    connection: &'a Connection,
    direction: Direction,
    block_number: u32,
    block: Block,
    places: HashSet<u16>,
    /// Of all those messages together.
    length: i64,
}

impl<'a> Change<'a> {
    fn new(connection: &'a Connection, direction: Direction) -> Self {
        Self {
            connection,
            direction,
            block_number: 0,
            block: Block::default(),
            places: HashSet::default(),
            length: 0,
        }
    }

    fn add(&mut self, commit: &Commit) -> rusqlite::Result<()> {
        // A merge that says no more than what it merged is left out.
        if commit.parents.len() > 1 && message::body(&commit.message).is_empty() {
            return Ok(());
        }
        let insert = "INSERT INTO commits (id, time) VALUES (?, ?)";
        let number =
            self.connection.prepare_cached(insert)?.insert((commit.id, commit.committed))?;
        self.note(number as u32, commit)
    }

    fn note(&mut self, number: u32, commit: &Commit) -> rusqlite::Result<()> {
        if number / MESSAGES_PER_BLOCK != self.block_number {
            self.write()?;
            self.block_number = number / MESSAGES_PER_BLOCK;
        }
        let place = (number % MESSAGES_PER_BLOCK) as u16;
        self.places.insert(place);
        let body = message::body(&commit.message);
        let parts = [(commit.subject(), Part::Title), (&*body, Part::Prose)];
        self.length += i64::from(self.block.add(place, parts));
        Ok(())
    }

    fn write(&mut self) -> rusqlite::Result<()> {
        let mut postings = std::mem::take(&mut self.block).postings;
        let places = std::mem::take(&mut self.places);
        postings.sort_unstable_keys();
        let mut read =
            self.connection.prepare("SELECT bytes FROM postings WHERE block = ? AND term = ?")?;
        let mut write = self.connection.prepare("REPLACE INTO postings VALUES (?, ?, ?)")?;
        for (term, changed) in postings {
            let stored = read.query_row((self.block_number, &term), |row| row.get(0));
            let mut bytes: Vec<u8> = stored.optional()?.unwrap_or_default();
            match self.direction {
                Direction::Add => bytes.extend(changed),
                Direction::Remove => bytes = without(&bytes, &places),
            }
            write.execute((self.block_number, &term, bytes))?;
        }
        let sign = match self.direction {
            Direction::Add => 1,
            Direction::Remove => -1,
        };
        let totals = [sign * places.len() as i64, sign * std::mem::take(&mut self.length)];
        let update = "UPDATE state SET messages = messages + ?, length = length + ?";
        self.connection.execute(update, totals).map(drop)
    }
}

fn without(postings: &[u8], places: &HashSet<u16>) -> Vec<u8> {
    let mut kept = Vec::with_capacity(postings.len());
    for posting in Posting::all_in(postings).filter(|it| !places.contains(&it.place)) {
        posting.append_to(&mut kept);
    }
    kept
}
