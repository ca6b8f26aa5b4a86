//! Compares all pairs in 16-bit integers, and measures exactly only those that may be nearest.
//!
//! Sixteen bits cannot tell apart the rows of a cluster that is tiny beside the whole data, so such
//! clusters become groups with a grid of their own. Each group is searched within itself, and then
//! by the queries of other groups that can reach it.

mod grid;
mod groups;
mod kernel;
mod shortlist;
mod sweep;

pub(super) use groups::Group;

use super::cells;
use super::lists::{self, Lists, Query};
use super::points::Points;
use crate::Result;
use crate::base::parallel;
use crate::base::progress::Meter;
use groups::Ball;
use sweep::Sweep;

/// Visitors share a grid with those about as far away, so that one outlier does not coarsen it
/// for all. Each band ends this many times farther out than the last.
const BAND_RATIO: f64 = 4.0;
const BANDS: usize = 6;
/// Up to this many columns, blocks of near rows narrow the gates early enough to repay the sorting.
const ORDERED_COLUMNS: usize = 16;

pub(super) fn search(
    points: Points<'_>,
    whole: Group,
    lists: &mut Lists,
    meter: &Meter<'_>,
) -> Result<()> {
    let sweep = Sweep {
        points,
        k: lists.k(),
        meter,
    };
    let mut by_row = lists.by_row(&whole.members, points.x.nrows());
    let mut groups = whole.split(points);
    // Seen from afar the rows of a small group all but tie, so it is best ruled out by the others.
    groups.sort_by(|a, b| b.ball.radius.total_cmp(&a.ball.radius));
    let mutual = parallel::map(&groups, |group| {
        let rows = group.rows(|member| member.candidate && member.list.is_some());
        match points.columns() {
            ..=ORDERED_COLUMNS => cells::order(points, rows),
            _ => rows.collect(),
        }
    });
    let mut queries: Vec<Vec<Query<'_>>> = (groups.iter().zip(&mutual))
        .map(|(group, mutual)| {
            let rows = mutual
                .iter()
                .copied()
                .chain(group.rows(|member| !member.candidate));
            rows.filter_map(|row| Some((row, by_row[row as usize].take()?)))
                .collect()
        })
        .collect();

    let tasks = groups.iter().zip(&mutual).zip(&mut queries);
    let done = parallel::map(tasks, |((group, mutual), queries)| {
        let mut queries = queries.iter_mut().map(|(row, list)| (*row, &mut **list));
        let mutual = queries.by_ref().take(mutual.len()).collect();
        let passive: Vec<u32> = group.rows(|member| member.list.is_none()).collect();
        sweep.run(&group.ball, mutual, queries.collect(), &passive)
    });
    done.into_iter().collect::<Result<()>>()?;

    if groups.len() > 1 {
        // No query of a group has to look farther than this from the group's centre.
        let reaches: Vec<f64> = (groups.iter().zip(&queries))
            .map(|(group, queries)| {
                let limits = queries.iter().map(|(_, list)| lists::limit(list));
                group.ball.radius + points.rounding().widen(limits.fold(0.0, f64::max).sqrt())
            })
            .collect();
        for (host, group) in groups.iter().enumerate() {
            let mut near = Vec::new();
            let mut guests = 0;
            for (other, queries) in queries.iter_mut().enumerate().filter(|q| q.0 != host) {
                guests += queries.len();
                let apart = points.rough(&group.ball.center, &groups[other].ball.center);
                if group.ball.is_within(points, apart, reaches[other]) {
                    near.push(queries.as_mut_slice());
                }
            }
            visit(&sweep, group, near, guests)?;
        }
    }
    Ok(())
}

/// Searches `host` for those of the `near` queries that can reach it, out of `guests` in all.
fn visit(
    sweep: &Sweep<'_>,
    host: &Group,
    near: Vec<&mut [Query<'_>]>,
    guests: usize,
) -> Result<()> {
    let points = sweep.points;
    let rounding = points.rounding();
    let candidates: Vec<u32> = host.rows(|member| member.candidate).collect();
    if candidates.is_empty() {
        return Ok(());
    }
    let mut bands: [(f64, Vec<Query<'_>>); BANDS] =
        std::array::from_fn(|_| (host.ball.radius, Vec::new()));
    let mut skipped = guests as u64;
    let rows: Vec<u32> = near.iter().flat_map(|q| q.iter()).map(|q| q.0).collect();
    let distances = points.distances(&rows, &host.ball.center);
    for ((row, list), apart) in near.into_iter().flatten().zip(distances) {
        if (host.ball).is_within(points, apart, rounding.widen(lists::limit(list).sqrt())) {
            let ends = (1..BANDS as i32).map(|band| host.ball.radius * BAND_RATIO.powi(band));
            let (radius, visitors) = &mut bands[ends.filter(|&end| end < apart).count()];
            *radius = radius.max(rounding.widen(apart));
            visitors.push((*row, list));
            skipped -= 1;
        }
    }
    for (radius, visitors) in bands.into_iter().filter(|band| !band.1.is_empty()) {
        let center = host.ball.center.clone();
        sweep.run(&Ball { center, radius }, Vec::new(), visitors, &candidates)?;
    }
    sweep.meter.advance(skipped * candidates.len() as u64)
}
