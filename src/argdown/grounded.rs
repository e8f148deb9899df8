//! Dung's grounded semantics, over a graph of attacks that is drawn from a map.

use std::collections::HashMap;

use indexmap::IndexSet;

use super::map::{Extension, Map, Node, NodeKind, Role};

pub fn extension(map: &Map) -> Extension {
    let statements = map.statements.iter().map(|it| node(NodeKind::Statement, &it.title));
    let arguments = map.arguments.iter().map(|it| node(NodeKind::Argument, &it.title));
    let nodes: IndexSet<Node> = statements.chain(arguments).collect();
    let verdicts = graph(map, &nodes).verdicts();
    let mut extension = Extension::default();
    for (node, verdict) in nodes.into_iter().zip(verdicts) {
        match verdict {
            Some(true) => extension.accepted.push(node),
            Some(false) => extension.defeated.push(node),
            None => extension.undecided.push(node),
        }
    }
    extension
}

fn node(kind: NodeKind, title: &str) -> Node {
    Node { kind, title: title.to_owned() }
}

/// The first vertices are `nodes`. The others stand for what structures imply.
fn graph(map: &Map, nodes: &IndexSet<Node>) -> Graph {
    let vertex = |node: &Node| nodes.get_index_of(node).expect("a map lists all that it names");
    let mut graph = Graph { targets: vec![Vec::new(); nodes.len()] };
    // For each conclusion, a vertex that takes the attacks on it and the inferences that reach it.
    // An inference falls when its conclusion is attacked, but must not depend on itself.
    let mut conclusions: HashMap<usize, (usize, Vec<usize>)> = HashMap::new();
    let mut inferences = HashMap::new();
    for argument in &map.arguments {
        let whole = vertex(&node(NodeKind::Argument, &argument.title));
        let mut grounds = Vec::new();
        for (step, position) in argument.structure.iter().zip(1..) {
            let statement = vertex(&node(NodeKind::Statement, &step.statement));
            if step.role == Role::Premise {
                grounds.push(statement);
                continue;
            }
            let inference = if step.role == Role::MainConclusion { whole } else { graph.add() };
            let (unrefuted, reasons) =
                conclusions.entry(statement).or_insert_with(|| (graph.add(), Vec::new()));
            reasons.push(inference);
            for ground in grounds.drain(..).chain([*unrefuted]) {
                graph.needs_one(inference, &[ground]);
            }
            inferences.insert((whole, position), inference);
            grounds.push(inference);
        }
    }
    for (&statement, (_, reasons)) in &conclusions {
        graph.needs_one(statement, reasons);
    }
    let exposed = |vertex| conclusions.get(&vertex).map_or(vertex, |(unrefuted, _)| *unrefuted);
    for relation in map.relations.iter().filter(|relation| relation.kind.opposes()) {
        let (from, to) = (vertex(&relation.from), vertex(&relation.to));
        let inference = relation.step.and_then(|step| inferences.get(&(to, step)).copied());
        graph.targets[from].push(inference.unwrap_or(exposed(to)));
        if relation.kind.is_mutual() {
            graph.targets[to].push(exposed(from));
        }
    }
    graph
}

struct Graph {
    /// What each vertex attacks.
    targets: Vec<Vec<usize>>,
}

impl Graph {
    fn add(&mut self) -> usize {
        self.targets.push(Vec::new());
        self.targets.len() - 1
    }

    /// Makes a vertex stand only if one of `grounds` does: they alone defend it from a doubt.
    fn needs_one(&mut self, vertex: usize, grounds: &[usize]) {
        let doubt = self.add();
        self.targets[doubt].push(vertex);
        grounds.iter().for_each(|&ground| self.targets[ground].push(doubt));
    }

    /// Whether each vertex is accepted, if that is decided. Visits each attack at most once.
    fn verdicts(&self) -> Vec<Option<bool>> {
        let mut attackers = vec![0usize; self.targets.len()];
        self.targets.iter().flatten().for_each(|&target| attackers[target] += 1);
        let mut verdicts = vec![None; self.targets.len()];
        let mut safe: Vec<_> = (0..attackers.len()).filter(|&it| attackers[it] == 0).collect();
        while let Some(winner) = safe.pop() {
            verdicts[winner] = Some(true);
            for &loser in &self.targets[winner] {
                if verdicts[loser].replace(false).is_some() {
                    continue;
                }
                for &spared in &self.targets[loser] {
                    attackers[spared] -= 1;
                    if attackers[spared] == 0 {
                        safe.push(spared);
                    }
                }
            }
        }
        verdicts
    }
}
