//! Finds an arrangement that trains on every class, where moving one group at a time found none.
//!
//! This is the colouring of a hypergraph, with groups for vertices and classes for edges. That is
//! hard in general, so the search is bounded.

use std::collections::BTreeSet;

use super::holdings::{GroupClassCount, Holdings};

/// The most times that the search backtracks.
const MAX_RETREATS: usize = 1 << 20;

/// Fills the empty `holdings` so that no class lies wholly in one of the first `tested` parts, and
/// says whether it could. Each group tries first the part that it had.
pub(super) fn rearrange(
    holdings: &mut Holdings<'_>,
    groups: &[&[GroupClassCount]],
    tested: usize,
    part_of_group: &mut [u32],
) -> bool {
    let order = tightest_first(groups, holdings.class_sizes.len());
    let parts = holdings.shares.len();
    let part_at = |group: &[GroupClassCount], turn| {
        (part_of_group[group[0].group as usize] as usize + turn) % parts
    };
    // For each group placed so far, how many parts it has passed over.
    let mut turns = Vec::with_capacity(order.len());
    let (mut first_turn, mut retreats) = (0, 0);
    while let Some(&group) = order.get(turns.len()) {
        let fits = |&turn: &usize| {
            let part = part_at(group, turn);
            part >= tested || !holdings.strands(group, part)
        };
        if let Some(turn) = (first_turn..parts).find(fits) {
            holdings.add(group, part_at(group, turn));
            turns.push(turn);
            first_turn = 0;
        } else if let Some(turn) = turns.pop().filter(|_| retreats < MAX_RETREATS) {
            let earlier = order[turns.len()];
            holdings.remove(earlier, part_at(earlier, turn));
            (first_turn, retreats) = (turn + 1, retreats + 1);
        } else {
            return false;
        }
    }
    for (group, turn) in order.into_iter().zip(turns) {
        let part = &mut part_of_group[group[0].group as usize];
        *part = ((*part as usize + turn) % parts) as u32;
    }
    true
}

/// Orders the groups so that each comes from the class with the fewest still to come. A choice that
/// is forced then follows at once on what forces it.
fn tightest_first<'a>(
    groups: &[&'a [GroupClassCount]],
    classes: usize,
) -> Vec<&'a [GroupClassCount]> {
    let mut members = vec![Vec::new(); classes];
    for (at, group) in groups.iter().enumerate() {
        for cell in *group {
            members[cell.class as usize].push(at);
        }
    }
    let mut left: Vec<usize> = members.iter().map(Vec::len).collect();
    let mut open: BTreeSet<_> = (left.iter().copied().zip(0..classes))
        .filter(|&(left, _)| left > 0)
        .collect();
    let (mut order, mut is_taken) = (Vec::new(), vec![false; groups.len()]);
    while let Some(at) = open.first().and_then(|&(_, class)| members[class].pop()) {
        if std::mem::replace(&mut is_taken[at], true) {
            continue;
        }
        order.push(groups[at]);
        for class in groups[at].iter().map(|cell| cell.class as usize) {
            open.remove(&(left[class], class));
            left[class] -= 1;
            open.extend((left[class] > 0).then_some((left[class], class)));
        }
    }
    order
}
