//! What a commit takes of a pending record.

use crate::model::Anchor;
use crate::store::AnchorRequest;

pub struct Taken {
    pub anchors: Vec<Anchor>,
    /// What still waits afterwards.
    pub rest: Option<AnchorRequest>,
}
