//! Turns blocks of items into statements, arguments and relations.

use std::ops::Range;

use indexmap::{IndexMap, IndexSet};

use super::map::{
    Argument, Fault, Map, Node, NodeKind, Problems, Relation, RelationKind, Role, Statement, Step,
};
use super::scan::{Direction, Item, Marker};

pub fn build(blocks: &[Vec<Item>], strict: bool, problems: &mut Problems) -> Map {
    let mut builder = Builder { strict, ..Builder::default() };
    for items in blocks {
        // One error a block: what follows an error is mostly its echo.
        if let Err((fault, at)) = builder.block(items) {
            problems.error(fault, at);
        }
    }
    if builder.nodes.is_empty() && !problems.has_errors() {
        problems.error(Fault::Empty, 0..0);
    }
    let mut map = Map { relations: builder.relations.into_iter().collect(), ..Map::default() };
    for (node, Entry { text, structure, first }) in builder.nodes {
        if text.is_empty() && structure.is_empty() && !problems.has_errors() {
            problems.warn(Fault::Undefined(node.clone()), first);
        }
        let title = node.title;
        match node.kind {
            NodeKind::Statement => map.statements.push(Statement { title, text }),
            NodeKind::Argument => map.arguments.push(Argument { title, text, structure }),
        }
    }
    map
}

#[derive(Default)]
struct Builder {
    strict: bool,
    nodes: IndexMap<Node, Entry>,
    relations: IndexSet<Relation>,
    untitled: usize,
    /// The argument that headed the last block, which a structure would spell out.
    preceding: Option<Node>,
}

#[derive(Default)]
struct Entry {
    text: String,
    structure: Vec<Step>,
    first: Range<usize>,
}

/// Something that relations can be indented under.
struct Parent {
    indent: usize,
    /// Absent for an inference.
    node: Option<Node>,
    /// The argument and step that an undercut here is aimed at.
    inference: Option<(Node, usize)>,
}

/// A premise-conclusion structure being read.
struct Structure {
    argument: Node,
    steps: Vec<Step>,
    /// The rules of an inference that awaits its conclusion.
    inferring: Option<Vec<String>>,
}

impl Builder {
    fn block(&mut self, items: &[Item]) -> Result<(), (Fault, Range<usize>)> {
        let preceding = self.preceding.take();
        let opening = &items[0];
        let mut structure = None;
        if opening.marker == Marker::Number {
            let argument = preceding.unwrap_or_else(|| self.untitled(NodeKind::Argument));
            if !self.entry(&argument, opening).structure.is_empty() {
                return Err((Fault::SecondStructure(argument), opening.span.clone()));
            }
            structure = Some(Structure { argument, steps: Vec::new(), inferring: None });
        }
        let mut parents = Vec::new();
        let mut last = opening;
        for item in items {
            let outcome = match item.marker {
                Marker::Relation(kind, direction) => {
                    self.relation(item, kind, direction, &mut parents)
                }
                _ => {
                    last = item;
                    let parent = self.outer(item, opening, structure.as_mut());
                    parent.map(|parent| parents = Vec::from_iter(parent))
                }
            };
            outcome.map_err(|fault| (fault, item.span.clone()))?;
        }
        let Some(Structure { argument, mut steps, inferring }) = structure else { return Ok(()) };
        match steps.last_mut() {
            Some(step) if step.role != Role::Premise && inferring.is_none() => {
                step.role = Role::MainConclusion;
                self.entry(&argument, opening).structure = steps;
                Ok(())
            }
            _ => Err((Fault::NoConclusion, last.span.clone())),
        }
    }

    /// Reads an item that is not a relation.
    fn outer(
        &mut self,
        item: &Item,
        opening: &Item,
        structure: Option<&mut Structure>,
    ) -> Result<Option<Parent>, Fault> {
        let opens = item.span == opening.span;
        let (indent, node, inference) = match (item.marker, structure) {
            (Marker::Heading, _) if opens => return Ok(None),
            (Marker::None, _) if opens => {
                let node = self.node(item)?;
                self.preceding = Some(node.clone()).filter(|it| it.kind == NodeKind::Argument);
                (0, Some(node), None)
            }
            (Marker::Bullet, _) if opening.marker == Marker::Bullet => {
                (item.indent, Some(self.node(item)?), None)
            }
            (Marker::Number, Some(Structure { argument, steps, inferring })) => {
                let node = statement(self.node(item)?)?;
                let rules = inferring.take();
                let inference = rules.is_some().then(|| (argument.clone(), steps.len() + 1));
                let role =
                    if rules.is_some() { Role::IntermediaryConclusion } else { Role::Premise };
                let rules = rules.unwrap_or_default();
                steps.push(Step { statement: node.title.clone(), role, rules });
                (0, Some(node), inference)
            }
            (Marker::Inference, Some(Structure { argument, steps, inferring: next @ None })) => {
                *next = Some(item.rules());
                (0, None, Some((argument.clone(), steps.len() + 1)))
            }
            (Marker::Inference, _) => return Err(Fault::NoPremise),
            _ => return Err(Fault::NoBlankLine),
        };
        Ok(Some(Parent { indent, node, inference }))
    }

    fn relation(
        &mut self,
        item: &Item,
        kind: RelationKind,
        direction: Direction,
        parents: &mut Vec<Parent>,
    ) -> Result<(), Fault> {
        while parents.pop_if(|parent| parent.indent >= item.indent).is_some() {}
        let parent = parents.last().ok_or(Fault::NoParent)?;
        let child = self.node(item)?;
        let undercuts = kind == RelationKind::Undercut && direction == Direction::ToParent;
        let (other, step) = match (&parent.inference, &parent.node) {
            (Some((argument, step)), _) if undercuts => (argument.clone(), Some(*step)),
            (_, Some(node)) => (node.clone(), None),
            (_, None) => return Err(Fault::NotAnUndercut),
        };
        if kind == RelationKind::Contradictory {
            statement(child.clone())?;
        }
        let (from, to) = match direction {
            Direction::ToParent => (child.clone(), other),
            Direction::FromParent => (other, child.clone()),
        };
        self.relate(Relation { from, kind, to, step });
        parents.push(Parent { indent: item.indent, node: Some(child), inference: None });
        Ok(())
    }

    fn relate(&mut self, mut relation: Relation) {
        if self.strict && [relation.from.kind, relation.to.kind] == [NodeKind::Statement; 2] {
            relation.kind = match relation.kind {
                RelationKind::Support => RelationKind::Entails,
                RelationKind::Attack => RelationKind::Contrary,
                other => other,
            };
        }
        let reverse = Relation { from: relation.to.clone(), to: relation.from.clone(), ..relation };
        if !(relation.kind.is_mutual() && self.relations.contains(&reverse)) {
            self.relations.insert(relation);
        }
    }

    /// Notes the statement or argument that an item defines or refers to.
    fn node(&mut self, item: &Item) -> Result<Node, Fault> {
        let phrase = item.phrase()?;
        let node = phrase.title.unwrap_or_else(|| self.untitled(NodeKind::Statement));
        let entry = self.entry(&node, item);
        if !phrase.text.is_empty() {
            entry.text = phrase.text;
        }
        Ok(node)
    }

    fn entry(&mut self, node: &Node, item: &Item) -> &mut Entry {
        let fresh = || Entry { first: item.span.clone(), ..Entry::default() };
        self.nodes.entry(node.clone()).or_insert_with(fresh)
    }

    fn untitled(&mut self, kind: NodeKind) -> Node {
        self.untitled += 1;
        Node { kind, title: format!("Untitled {}", self.untitled) }
    }
}

fn statement(node: Node) -> Result<Node, Fault> {
    if node.kind == NodeKind::Statement { Ok(node) } else { Err(Fault::NotAStatement) }
}
