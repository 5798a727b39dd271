//! Knuth's dancing links: finds the sets of options that have each item exactly once.

use mr_mapreduce::Result;

/// Node 0 heads the ring of open items, the next are the items, and the rest are the options' members.
#[derive(Clone, Default)]
pub(crate) struct ExactCover {
    nodes: Vec<Node>,
    /// How many options each item still has.
    sizes: Vec<u32>,
    option_of: Vec<usize>,
    options: usize,
    /// The options taken so far, in order.
    chosen: Vec<usize>,
    /// The place of each among the options that were open when it was taken.
    path: Vec<usize>,
}

#[derive(Clone, Copy)]
struct Node {
    left: usize,
    right: usize,
    up: usize,
    down: usize,
    item: usize,
}

/// A point in the search.
pub(crate) struct Step<'a> {
    pub(crate) chosen: &'a [usize],
    pub(crate) path: &'a [usize],
    pub(crate) is_solution: bool,
}

impl ExactCover {
    pub(crate) fn new(items: usize) -> Self {
        let ring = items + 1;
        let head =
            |at| Node { left: (at + items) % ring, right: (at + 1) % ring, up: at, down: at, item: at };
        Self {
            nodes: (0..ring).map(head).collect(),
            sizes: vec![0; ring],
            option_of: vec![0; ring],
            ..Self::default()
        }
    }

    /// Adds an option. Options are numbered from 0 in the order they are added.
    pub(crate) fn add(&mut self, items: &[usize]) {
        let (first, count) = (self.nodes.len(), items.len());
        for (place, item) in items.iter().map(|item| item + 1).enumerate() {
            let (left, right) = (first + (place + count - 1) % count, first + (place + 1) % count);
            let up = std::mem::replace(&mut self.nodes[item].up, first + place);
            self.nodes[up].down = first + place;
            self.nodes.push(Node { left, right, up, down: item, item });
            self.option_of.push(self.options);
            self.sizes[item] += 1;
        }
        self.options += 1;
    }

    /// Shows `visit` every step on `prefix` and below it, going deeper wherever it returns true.
    pub(crate) fn search(
        &mut self,
        prefix: &[usize],
        visit: &mut impl FnMut(Step) -> Result<bool>,
    ) -> Result<()> {
        let is_solution = self.nodes[0].right == 0;
        if !visit(Step { chosen: &self.chosen, path: &self.path, is_solution })? || is_solution {
            return Ok(());
        }
        let item = self.scarcest_item();
        if self.sizes[item] == 0 {
            return Ok(());
        }
        self.cover(item);
        let (mut node, mut place) = (self.nodes[item].down, 0);
        while node != item {
            if prefix.get(self.path.len()).is_none_or(|&wanted| wanted == place) {
                self.chosen.push(self.option_of[node]);
                self.path.push(place);
                self.around(node, |node| node.right, |links, other| links.cover(links.nodes[other].item));
                self.search(prefix, visit)?;
                self.around(node, |node| node.left, |links, other| links.uncover(links.nodes[other].item));
                self.chosen.pop();
                self.path.pop();
            }
            (node, place) = (self.nodes[node].down, place + 1);
        }
        self.uncover(item);
        Ok(())
    }

    fn scarcest_item(&self) -> usize {
        let open = std::iter::successors(Some(self.nodes[0].right), |&item| Some(self.nodes[item].right));
        open.take_while(|&item| item != 0).min_by_key(|&item| self.sizes[item]).unwrap_or(0)
    }

    fn cover(&mut self, item: usize) {
        let Node { left, right, .. } = self.nodes[item];
        (self.nodes[left].right, self.nodes[right].left) = (right, left);
        let unlink = |links: &mut Self, member: usize| {
            let Node { up, down, item, .. } = links.nodes[member];
            (links.nodes[up].down, links.nodes[down].up) = (down, up);
            links.sizes[item] -= 1;
        };
        self.around(item, |node| node.down, |links, option| links.around(option, |node| node.right, unlink));
    }

    fn uncover(&mut self, item: usize) {
        let relink = |links: &mut Self, member: usize| {
            let Node { up, down, item, .. } = links.nodes[member];
            (links.nodes[up].down, links.nodes[down].up) = (member, member);
            links.sizes[item] += 1;
        };
        self.around(item, |node| node.up, |links, option| links.around(option, |node| node.left, relink));
        let Node { left, right, .. } = self.nodes[item];
        (self.nodes[left].right, self.nodes[right].left) = (item, item);
    }

    /// Acts on the other nodes of one of the rings that `start` is in.
    #[inline(always)]
    fn around(&mut self, start: usize, next: impl Fn(&Node) -> usize, act: impl Fn(&mut Self, usize)) {
        let mut at = next(&self.nodes[start]);
        while at != start {
            act(self, at);
            at = next(&self.nodes[at]);
        }
    }
}
