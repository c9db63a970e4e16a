//! A directed multigraph with typed indices.

macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            pub fn new(index: usize) -> Self {
                Self(index as u32)
            }

            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        index_type!(@table $name, Vec<T>);
        index_type!(@table $name, [T]);
    };
    (@table $name:ident, $table:ty) => {
        impl<T> std::ops::Index<$name> for $table {
            type Output = T;
            fn index(&self, at: $name) -> &T {
                &self[at.index()]
            }
        }

        impl<T> std::ops::IndexMut<$name> for $table {
            fn index_mut(&mut self, at: $name) -> &mut T {
                &mut self[at.index()]
            }
        }
    };
}
pub(crate) use index_type;

index_type!(
    /// A node. Lower numbers stand earlier in the source.
    Node
);
index_type!(
    /// An edge, numbered in the order given to [`Graph::new`].
    Edge
);
index_type!(
    /// A loop of a [`Forest`](crate::Forest). A parent has a lower number than its children.
    LoopId
);

impl Node {
    pub const ENTRY: Node = Node(0);
}

#[derive(Clone, Debug)]
pub struct Graph {
    ends: Vec<(Node, Node)>,
    outgoing: Adjacency,
    incoming: Adjacency,
}

/// The edges of each node, packed into one array.
#[derive(Clone, Debug)]
struct Adjacency {
    starts: Vec<u32>,
    edges: Vec<Edge>,
}

impl Adjacency {
    fn new(node_count: usize, ends: &[(Node, Node)], owner: fn(&(Node, Node)) -> Node) -> Self {
        let mut starts = vec![0u32; node_count + 1];
        for pair in ends {
            starts[owner(pair)] += 1;
        }
        for node in 0..node_count {
            starts[node + 1] += starts[node];
        }
        let mut edges = vec![Edge(0); ends.len()];
        for (edge, pair) in ends.iter().enumerate().rev() {
            starts[owner(pair)] -= 1;
            edges[starts[owner(pair)] as usize] = Edge::new(edge);
        }
        Self { starts, edges }
    }

    fn of(&self, node: Node) -> &[Edge] {
        &self.edges[self.starts[node] as usize..self.starts[node.index() + 1] as usize]
    }
}

impl Graph {
    /// `ends` holds each edge's source and target, all below `node_count`.
    pub fn new(node_count: usize, ends: Vec<(Node, Node)>) -> Self {
        let outgoing = Adjacency::new(node_count, &ends, |pair| pair.0);
        let incoming = Adjacency::new(node_count, &ends, |pair| pair.1);
        Self { ends, outgoing, incoming }
    }

    pub fn node_count(&self) -> usize {
        self.outgoing.starts.len() - 1
    }

    pub fn edge_count(&self) -> usize {
        self.ends.len()
    }

    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Node> + use<> {
        (0..self.node_count()).map(Node::new)
    }

    pub fn edges(&self) -> impl DoubleEndedIterator<Item = Edge> + use<> {
        (0..self.edge_count()).map(Edge::new)
    }

    pub fn source(&self, edge: Edge) -> Node {
        self.ends[edge].0
    }

    pub fn target(&self, edge: Edge) -> Node {
        self.ends[edge].1
    }

    /// In rising order, as is [`Graph::incoming`].
    pub fn outgoing(&self, node: Node) -> &[Edge] {
        self.outgoing.of(node)
    }

    pub fn incoming(&self, node: Node) -> &[Edge] {
        self.incoming.of(node)
    }

    pub fn successors(&self, node: Node) -> impl Iterator<Item = Node> + Clone + '_ {
        self.outgoing(node).iter().map(|&edge| self.target(edge))
    }

    pub fn predecessors(&self, node: Node) -> impl Iterator<Item = Node> + Clone + '_ {
        self.incoming(node).iter().map(|&edge| self.source(edge))
    }

    /// The nodes that the entry reaches, each before its successors except along cycles.
    pub fn reverse_postorder(&self) -> Vec<Node> {
        let mut order = Vec::with_capacity(self.node_count());
        self.depth_first(|_, _| {}, |node| order.push(node));
        order.reverse();
        order
    }

    /// Says for each node whether it is one of `goals`, or leads to one.
    pub fn leading_to(&self, goals: impl IntoIterator<Item = Node>) -> Vec<bool> {
        let mut found = vec![false; self.node_count()];
        let mut work = Vec::from_iter(goals);
        while let Some(node) = work.pop() {
            if !std::mem::replace(&mut found[node], true) {
                work.extend(self.predecessors(node));
            }
        }
        found
    }

    /// Says for each node whether it is one of `starts`, or edges that we `follow` lead from one to it.
    pub fn reached(
        &self,
        starts: impl IntoIterator<Item = Node>,
        follow: impl Fn(Edge) -> bool,
    ) -> Vec<bool> {
        let mut found = vec![false; self.node_count()];
        let mut is_new = |&node: &Node| !std::mem::replace(&mut found[node], true);
        let mut work = Vec::from_iter(starts.into_iter().filter(&mut is_new));
        while let Some(node) = work.pop() {
            let edges = self.outgoing(node).iter().filter(|&&edge| follow(edge));
            work.extend(edges.map(|&edge| self.target(edge)).filter(&mut is_new));
        }
        found
    }

    /// Walks from the entry. `enter` gets a node and the one that it was reached from.
    pub(crate) fn depth_first(
        &self,
        mut enter: impl FnMut(Node, Node),
        mut leave: impl FnMut(Node),
    ) {
        if self.node_count() == 0 {
            return;
        }
        let mut seen = vec![false; self.node_count()];
        seen[Node::ENTRY] = true;
        enter(Node::ENTRY, Node::ENTRY);
        let mut stack = vec![(Node::ENTRY, self.successors(Node::ENTRY))];
        while let Some((node, rest)) = stack.last_mut() {
            if let Some(next) = rest.find(|&next| !seen[next]) {
                seen[next] = true;
                enter(next, *node);
                stack.push((next, self.successors(next)));
            } else {
                leave(*node);
                stack.pop();
            }
        }
    }
}
