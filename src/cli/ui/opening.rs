//! Opens the repository for a command, brings it up to date, and says what that did.

use std::io;
use std::path::{Path, PathBuf};

use miette::Result;

use super::Ui;
use crate::agent::inject::in_place_of_index;
use crate::cli::progress::Progress;
use crate::import::adr;
use crate::model::Target;
use crate::os::files::IoContext;
use crate::setup::global::join;
use crate::store::Store;
use crate::text::{one_line, shorten};
use crate::{attach, materialize, setup};

impl Ui {
    /// Opens the repository of the current folder, and says if our hooks have been displaced.
    pub fn open_store(&mut self) -> Result<Store> {
        let store = self.open_store_and_join()?;
        if let Some(displaced) = setup::displaced(&store.git) {
            self.remark(format!("snowball: {displaced}; {}", setup::Report::FIX));
        }
        Ok(store)
    }

    /// Opens the repository of the current folder, and sets it up if `init --global` says so.
    pub fn open_store_and_join(&mut self) -> Result<Store> {
        let store = self.open_store_quietly()?;
        let was_waiting = join::is_waiting(&store.git);
        let store = join::for_command(store);
        self.is_waiting = join::is_waiting(&store.git);
        if was_waiting && !self.is_waiting {
            self.joined();
        }
        if self.only_reads { join::without_files(store) } else { Ok(store) }
    }

    /// Sets the repository up if the command has recorded its first decision.
    pub fn join_after_command(&mut self) {
        if !self.is_waiting || self.only_reads {
            return;
        }
        match Store::open(Path::new(".")).and_then(|store| join::after_recording(&store)) {
            Ok(true) => self.joined(),
            Ok(false) => {}
            Err(error) => self.remark(format!(
                "snowball: cannot set this repository up ({}); run `git snowball init`",
                one_line(&format!("{error:#}"))
            )),
        }
    }

    pub fn joined(&mut self) {
        self.remark("snowball: set up this repository, since it has decisions");
    }

    /// Opens the repository of the current folder, and follows its settings for colour.
    pub fn open_store_quietly(&mut self) -> Result<Store> {
        let store = Store::open(&current_folder()?)?;
        let setting =
            store.git.config().get("color.snowball").or_else(|| store.git.config().get("color.ui"));
        self.colour = match setting.map(|value| value.to_ascii_lowercase()).as_deref() {
            Some("always") => true,
            Some("never" | "false" | "no" | "off" | "0") => false,
            _ => anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never,
        };
        Ok(store)
    }

    /// As [`Ui::open_store`], brought up to date for reading.
    pub fn settled_store(&mut self) -> Result<Store> {
        let store = self.open_store()?;
        self.settle(&store)?;
        Ok(store)
    }

    /// As [`Ui::settled_store`], for a question about some targets. It does not wait for the index of
    /// words, and if `is_only_about_them` and they are files, not for a large ledger's index at all.
    pub fn settled_store_for(
        &mut self,
        targets: &[String],
        is_only_about_them: bool,
    ) -> Result<(Store, Vec<Target>)> {
        let store = self.open_store()?;
        store.needs_no_words();
        let folder = current_folder()?;
        let read = |text: &String| store.git.work_tree().target(&folder, text);
        let targets = targets.iter().map(read).collect::<Result<Vec<_>>>()?;
        if is_only_about_them && store.lacks_a_large_index()? {
            let sifted = Progress::during("Catching up", || in_place_of_index(&store, &targets))?;
            if let Some(sifted) = sifted {
                return Ok((sifted, targets));
            }
        }
        self.settle(&store)?;
        Ok((store, targets))
    }

    /// Brings a store up to date for reading.
    pub fn settle(&mut self, store: &Store) -> Result<()> {
        let settled = Progress::during("Catching up", || attach::refresh_and_report(store))?;
        self.attached(&settled.attached);
        if let Some(trouble) = settled.trouble {
            self.remark(format!(
                "snowball: some decisions may be missing, because catching up failed: {trouble}"
            ));
        }
        self.follow_adrs(store);
        self.follow_deleted_files(store);
        Ok(())
    }

    /// Brings in what commits did to imported ADRs, and says so. A failure spoils no answer.
    pub fn follow_adrs(&mut self, store: &Store) {
        match adr::follow(store) {
            Ok(followed) if followed.added + followed.retired > 0 => {
                let counts = [
                    (followed.added - followed.replaced, "new"),
                    (followed.replaced, "updated"),
                    (followed.retired, "retired"),
                ];
                let counts = counts.iter().filter(|(number, _)| *number > 0);
                let counts: Vec<_> =
                    counts.map(|(number, what)| format!("{number} {what}")).collect();
                self.remark(format!("snowball: ADRs followed their files: {}", counts.join(", ")));
            }
            Ok(_) => {}
            Err(error) => self.remark(format!(
                "snowball: ADRs may be out of date ({}); run `git snowball import` on their folder",
                one_line(&format!("{error:#}"))
            )),
        }
    }

    /// Retires the decisions whose files commits have deleted, and says so. A failure spoils no answer.
    pub fn follow_deleted_files(&mut self, store: &Store) {
        match materialize::follow_deletions(store) {
            Ok(retired) => {
                for decision in retired {
                    let title = shorten(&decision.title, 80);
                    self.remark(format!(
                        "snowball: retired \"{title}\", since its file was deleted"
                    ));
                }
            }
            Err(error) => store.log(error),
        }
    }
}

pub fn current_folder() -> Result<PathBuf> {
    std::env::current_dir().doing("find", Path::new("the current folder"))
}
