//! Which remotes there are, and which repositories a fetch or a push of one reaches.

use foldhash::HashMap;
use gix::bstr::BStr;
use gix::refspec::MatchGroup;
use gix::refspec::match_group::Item;
use gix::refspec::parse::Operation;
use miette::Result;

use super::{Remotes, settings};
use crate::model::Id;

/// One repository behind a remote. A remote is fetched from one, and may be pushed to several.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Peer {
    pub remote: String,
    /// After git's rewriting. It may hold a password, so it is neither stored nor shown.
    pub(super) url: String,
    /// Whether git is given the remote's name, and so shares its refs with the user's own fetch.
    pub(super) by_name: bool,
}

impl Peer {
    /// What stands for the repository in our files and refs.
    pub fn address(&self) -> Id {
        Id::of(self.url.as_bytes())
    }

    /// The name under which its fetched refs are kept.
    pub fn name(&self) -> String {
        if self.by_name {
            self.remote.clone()
        } else {
            format!("{}@{}", self.remote, self.address().short())
        }
    }

    pub fn is_at(&self, url: &str) -> bool {
        self.url == url
    }

    /// Whether the remote's name stands for this repository.
    pub fn is_named(&self) -> bool {
        self.by_name
    }

    /// The same repository, with fetched refs of its own. The user's `git fetch` never writes
    /// those, so work in the background cannot make it fail.
    pub fn apart(&self) -> Self {
        Self { by_name: false, ..self.clone() }
    }

    /// What to call it in a message.
    pub fn label(&self) -> String {
        if self.by_name {
            return self.remote.clone();
        }
        let place = match self.url.split_once("://") {
            Some((scheme, rest)) => {
                let without_login = rest.rsplit_once('@').map_or(rest, |(_, place)| place);
                format!("{scheme}://{without_login}")
            }
            None => self.url.clone(),
        };
        format!("{} ({place})", self.remote)
    }
}

impl Remotes<'_> {
    pub fn names(&self) -> Vec<String> {
        self.repo.gix.remote_names().iter().map(ToString::to_string).collect()
    }

    /// The repository that a fetch of the remote reads. Every hook asks, so git is not run.
    pub fn fetch_peer(&self, remote: &str) -> Peer {
        let urls = self.repo.config().all(&format!("remote.{remote}.url"));
        // An empty value clears the ones before it.
        let url = urls.rsplit(String::is_empty).next().and_then(<[String]>::first);
        let url = self.with_instead_of(url.map_or("", String::as_str));
        Peer { remote: remote.to_owned(), url, by_name: true }
    }

    /// Git's rule for `url.BASE.insteadOf`: the longest prefix wins, and of equals the first.
    fn with_instead_of(&self, url: &str) -> String {
        let config = self.repo.config();
        let mut longest = 0;
        let mut rewritten = url.to_owned();
        for base in config.subsections("url") {
            for prefix in config.all(&format!("url.{base}.insteadOf")) {
                if prefix.len() > longest && url.starts_with(&prefix) {
                    longest = prefix.len();
                    rewritten = format!("{base}{}", &url[longest..]);
                }
            }
        }
        rewritten
    }

    /// The repositories that a push to the remote reaches, as git itself lists them.
    pub fn push_peers(&self, remote: &str) -> Result<Vec<Peer>> {
        // Not `get-url`, which knows only the remotes of the repository's own config file.
        let listed = self.repo.run(&["remote", "--verbose"])?;
        let start = format!("{remote}\t");
        let urls =
            listed.lines().filter_map(|row| row.strip_prefix(&start)?.strip_suffix(" (push)"));
        let mut peers: Vec<_> = urls
            .map(|url| Peer { remote: remote.to_owned(), url: url.to_owned(), by_name: false })
            .collect();
        if let [only] = &mut peers[..] {
            only.by_name = only.url == self.fetch_peer(remote).url;
        }
        Ok(peers)
    }

    /// The remote-tracking refs that git updates when the remote accepts these refs, by their names there.
    pub fn tracking_refs(&self, remote: &str, names: &[&str]) -> HashMap<String, String> {
        let refspecs = self.repo.config().all(&format!("remote.{remote}.fetch"));
        let refspecs = refspecs
            .iter()
            .filter_map(|refspec| gix::refspec::parse(BStr::new(refspec), Operation::Fetch).ok());
        let items = names.iter().map(|name| Item {
            full_ref_name: BStr::new(name),
            target: None,
            object: None,
        });
        let mut tracking = HashMap::default();
        for mapping in MatchGroup::from_fetch_specs(refspecs).match_lhs(items).mappings {
            if let (Some(index), Some(local)) = (mapping.item_index, mapping.rhs) {
                tracking.entry(names[index].to_owned()).or_insert_with(|| local.to_string());
            }
        }
        tracking
    }

    /// The remote that decisions go to.
    pub fn decisions_remote(&self) -> Option<String> {
        match self.repo.config().setting(&settings::REMOTE) {
            Some(name) if name.eq_ignore_ascii_case("none") || name.is_empty() => None,
            named => named.or_else(|| self.usual_remote()),
        }
    }

    /// The remote whose pushes and commits count.
    pub fn code_remote(&self) -> Option<String> {
        let named = self.repo.config().setting(&settings::CODE_REMOTE);
        named.or_else(|| self.decisions_remote()).or_else(|| self.usual_remote())
    }

    fn usual_remote(&self) -> Option<String> {
        let mut remotes = self.names();
        if remotes.len() > 1 {
            remotes.retain(|name| name == "origin");
        }
        remotes.pop()
    }

    /// The remote that has what a partial clone lacks.
    pub(super) fn promisor(&self) -> Option<&String> {
        let promises = |remote: &String| {
            self.repo.config().boolean(&format!("remote.{remote}.promisor")) == Some(true)
        };
        self.repo.promisor.get_or_init(|| self.names().into_iter().find(promises)).as_ref()
    }

    /// Whether the clone is neither partial nor shallow.
    pub fn is_complete(&self) -> Result<bool> {
        Ok(self.promisor().is_none() && self.repo.objects().shallow_boundary()?.is_empty())
    }
}
