//! Binned rows with their logits.

use super::block::{BinBlock, ROWS};
use super::cases::{Cases, WORKSPACE};
use super::feature::FeatureSet;
use super::tree::{MOST_LEAVES, Router, Tree};
use crate::Result;
use crate::base::{float, memory, parallel};

const BLOCKS_PER_TASK: usize = 32;

/// Binned rows, with their logits under the trees so far.
#[derive(Debug)]
pub(super) struct Scored {
    pub(super) blocks: Vec<BinBlock>,
    pub(super) codes: Vec<u32>,
    /// Each row's weight over `heaviest`.
    pub(super) weights: Vec<f32>,
    pub(super) heaviest: f64,
    /// Block by block, and within a block output by output.
    pub(super) logits: Vec<[f32; ROWS]>,
    outputs: usize,
    /// The trees that the logits include.
    applied: usize,
}

/// One block of a [`Scored`], up to date.
pub(super) struct ScoredBlock<'a> {
    pub(super) first_row: usize,
    pub(super) logits: &'a [[f32; ROWS]],
    pub(super) codes: &'a [u32],
    pub(super) weights: &'a [f32],
}

impl Scored {
    pub(super) fn new(cases: &Cases<'_>, layout: &FeatureSet, intercepts: &[f64]) -> Result<Self> {
        let (len, outputs) = (cases.rows.len(), cases.outputs());
        if !cases.x.is_sparse() {
            memory::probe::<u8>(
                WORKSPACE,
                memory::area(WORKSPACE, len, layout.features.len())?,
            )?;
        }
        let mut logits = memory::with_capacity(
            WORKSPACE,
            memory::area(WORKSPACE, len.div_ceil(ROWS), outputs)?,
        )?;
        for rows in cases.rows.chunks(ROWS) {
            logits.extend(intercepts.iter().enumerate().map(|(output, intercept)| {
                let offset = |at: usize| rows.get(at).map_or(0.0, |&row| cases.offset(row, output));
                std::array::from_fn(|at| (intercept + offset(at)) as f32)
            }));
        }
        let blocks = parallel::map(cases.rows.chunks(ROWS * BLOCKS_PER_TASK), |rows| {
            Vec::from_iter(
                rows.chunks(ROWS)
                    .map(|rows| BinBlock::new(layout, cases.x, rows)),
            )
        });
        let heaviest = cases.weights.values().map_or(1.0, float::max);
        Ok(Self {
            blocks: blocks.into_iter().flatten().collect(),
            codes: memory::collect(WORKSPACE, cases.rows.iter().map(|&row| cases.codes[row]))?,
            weights: memory::collect(
                WORKSPACE,
                (0..len).map(|at| (cases.weights.get(at) / heaviest) as f32),
            )?,
            heaviest,
            logits,
            outputs,
            applied: 0,
        })
    }

    /// Adds the trees that are not yet applied to the logits. Each task calls `start` with its
    /// number, and then `visit` on each of its blocks while the block is in the cache.
    pub(super) fn update<S: Send>(
        &mut self,
        (trees, layout): (&[Tree], &FeatureSet),
        start: impl Fn(usize) -> S + Sync,
        visit: impl Fn(&mut S, ScoredBlock<'_>) + Sync,
    ) -> Vec<S> {
        let (new, outputs) = (&trees[self.applied..], self.outputs);
        self.applied = trees.len();
        let values = Vec::from_iter(new.iter().map(|tree| {
            let mut values = [0.0_f32; MOST_LEAVES];
            (values.iter_mut().zip(&tree.values))
                .for_each(|(narrow, &value)| *narrow = value as f32);
            values
        }));
        let (blocks, codes, weights) = (&self.blocks, &self.codes, &self.weights);
        parallel::map_chunks_mut(
            &mut self.logits,
            BLOCKS_PER_TASK * outputs,
            |first, logits| {
                let (mut router, mut state) =
                    (Router::new(), start(first / outputs / BLOCKS_PER_TASK));
                for (at, logits) in (first / outputs..).zip(logits.chunks_mut(outputs)) {
                    for (number, (tree, values)) in new.iter().zip(&values).enumerate() {
                        let (leaves, logits) = (
                            router.route(tree, layout, &blocks[at]),
                            &mut logits[number % outputs],
                        );
                        for row in 0..ROWS {
                            logits[row] += values[usize::from(leaves[row])];
                        }
                    }
                    let rows = at * ROWS..codes.len().min((at + 1) * ROWS);
                    visit(
                        &mut state,
                        ScoredBlock {
                            first_row: rows.start,
                            logits,
                            codes: &codes[rows.clone()],
                            weights: &weights[rows],
                        },
                    );
                }
                state
            },
        )
    }
}
