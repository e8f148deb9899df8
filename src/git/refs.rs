//! Reading and moving refs.

use std::io::Write;
use std::time::{Duration, Instant};

use miette::Result;

use super::{GitError, OrGit, Refs, from_gix};
use crate::model::Oid;
use crate::os::files::{self, IoContext};
use crate::os::platform;

impl Refs<'_> {
    /// What a ref, given by its full name, points at.
    pub fn read_ref(&self, name: &str) -> Result<Option<Oid>> {
        if self.repo.reftable {
            let id = self.repo.ask(&["rev-parse", "-q", "--verify", "--end-of-options", name]);
            return Ok(id.and_then(|id| id.parse().ok()));
        }
        let mut name = name.to_owned();
        for _ in 0..5 {
            let Ok(valid) = <&gix::refs::FullNameRef>::try_from(name.as_str()) else { break };
            match self.repo.gix.refs.try_find(valid).or_git()?.map(|found| found.target) {
                Some(gix::refs::Target::Object(id)) => return Ok(Some(from_gix(&id))),
                Some(gix::refs::Target::Symbolic(next)) => name = next.to_string(),
                None => break,
            }
        }
        Ok(None)
    }

    /// As [`Refs::read_ref`] for a ref that is not symbolic, where the name could also be short for another.
    pub fn read_exact_ref(&self, name: &str) -> Result<Option<Oid>> {
        let folder = &name[..name.rfind('/').map_or(0, |slash| slash + 1)];
        Ok(self.refs_under(folder)?.into_iter().find(|(found, _)| found == name).map(|(_, id)| id))
    }

    /// The ref that a symbolic ref names.
    pub fn symbolic_target(&self, name: &str) -> Result<Option<String>> {
        if self.repo.reftable {
            return Ok(self.repo.ask(&["symbolic-ref", "-q", "--", name]));
        }
        let found = self.repo.gix.refs.try_find(name).or_git()?;
        // gix tries the name as a short one too.
        let found = found.filter(|found| found.name.as_bstr() == name);
        Ok(found.and_then(|found| found.target.try_name().map(|name| name.as_bstr().to_string())))
    }

    /// The full names and ids of the refs under a prefix that ends in a slash, without symbolic ones.
    pub fn refs_under(&self, prefix: &str) -> Result<Vec<(String, Oid)>> {
        if self.repo.reftable {
            let listed = self.repo.run(&[
                "for-each-ref",
                "--format=%(refname) %(objectname)%(symref)",
                prefix,
            ])?;
            let pairs = listed.lines().filter_map(|row| row.split_once(' '));
            return Ok(pairs
                .filter_map(|(name, id)| Some((name.to_owned(), id.parse().ok()?)))
                .collect());
        }
        let refs = self.repo.gix.references().or_git()?;
        let found = refs.prefixed(prefix).or_git()?.flatten();
        Ok(found
            .filter_map(|r| Some((r.name().as_bstr().to_string(), from_gix(&r.try_id()?))))
            .collect())
    }

    /// Moves one of our refs, durably, if it is still at `old`.
    pub fn move_ref(&self, name: &str, old: Option<Oid>, new: Oid) -> Result<()> {
        self.write_ref(name, old, new, true)
    }

    /// As [`Refs::move_ref`] without waiting for the disk, as git moves a branch.
    pub fn move_ref_unsynced(&self, name: &str, old: Option<Oid>, new: Oid) -> Result<()> {
        self.write_ref(name, old, new, false)
    }

    fn write_ref(&self, name: &str, old: Option<Oid>, new: Oid, durable: bool) -> Result<()> {
        // `git gc` packs refs: it locks each for an instant, and removes the folders left empty.
        const PATIENCE: Duration = Duration::from_secs(5);
        if self.repo.reftable {
            let old = old.map_or_else(String::new, |id| id.to_string());
            let fsync = if durable { "core.fsync=reference" } else { "core.fsync=-reference" };
            let wait = format!("reftable.lockTimeout={}", PATIENCE.as_millis());
            let args = ["-c", fsync, "-c", &wait, "update-ref", name, &new.to_string(), &old];
            return self.repo.run(&args).map(drop);
        }
        self.clear_stale_lock(name)?;
        let path = self.repo.common_dir.join(name);
        // Not a gix transaction: that also locks `packed-refs`, and if we were killed the lock would stop git itself.
        let mut lock = gix::lock::File::acquire_to_update_resource(
            &path,
            gix::lock::acquire::Fail::AfterDurationWithBackoff(PATIENCE),
            Some(self.repo.common_dir.clone()),
            self.repo.gix.refs.shared_repository_permissions,
        )
        .or_git()?;
        miette::ensure!(
            self.read_ref(name)? == old,
            help = "run the command again",
            "another program moved {name} meanwhile"
        );
        lock.with_mut(|file| file.write_all(format!("{new}\n").as_bytes()))
            .doing("write", &path)?;
        if durable {
            lock.with_mut(|file| platform::sync_file(file)).doing("sync", &path)?;
        }
        lock.commit().map_err(|failed| failed.error).doing("write", &path)?;
        if durable
            && let Some(folder) = path.parent()
            && let Err(error) = platform::sync_folder(folder)
            && error.kind() != std::io::ErrorKind::NotFound
        {
            return Err(error).doing("sync", &path);
        }
        Ok(())
    }

    /// Git holds a ref's lock for an instant, so one of our refs' that stays was left by a killed writer.
    pub fn clear_stale_lock(&self, name: &str) -> Result<()> {
        let lock = self.repo.common_dir.join(format!("{name}.lock"));
        let began = Instant::now();
        while lock.exists() {
            // A slow gc would go on to delete the ref's file, with whatever we had written there.
            let stale_after = if self.repo.is_gc_running() { 5000 } else { 250 };
            if began.elapsed() > Duration::from_millis(stale_after) {
                return files::remove(&lock);
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(())
    }

    /// Deletes a ref, and never the ref that it may name.
    pub fn delete_ref(&self, name: &str) -> Result<()> {
        self.repo.run(&["update-ref", "--no-deref", "-d", name]).map(drop)
    }

    pub fn set_symbolic_ref(&self, name: &str, target: &str) -> Result<()> {
        self.clear_stale_lock(name)?;
        self.repo.run(&["symbolic-ref", name, target]).map(drop)
    }

    pub fn head(&self) -> Result<Option<Oid>> {
        self.read_ref("HEAD")
    }

    /// The commit that a revision names.
    pub fn resolve(&self, revision: &str) -> Result<Oid> {
        if let Ok(id) = revision.parse()
            && self.repo.objects().try_commit(id)?.is_some()
        {
            return Ok(id);
        }
        let peeled = format!("{revision}^{{commit}}");
        let quick =
            self.repo.gix.rev_parse_single(peeled.as_str()).ok().filter(|_| !self.repo.reftable);
        let id = quick.map(|id| from_gix(&id)).or_else(|| {
            self.repo
                .ask(&["rev-parse", "-q", "--verify", "--end-of-options", &peeled])?
                .parse()
                .ok()
        });
        Ok(id.ok_or_else(|| GitError::UnknownRevision(revision.to_owned()))?)
    }
}
