//! Which of two rows at the same distance counts as nearer.

/// An order of the rows, for breaking ties.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TieOrder {
    /// The lower index first.
    ByRow,
    /// One fixed pseudo-random order, for searches across classes. It gives what shuffling the rows
    /// would, so a file sorted by label does not make its first class the nearest on every tie.
    Shuffled,
}

impl TieOrder {
    /// The row of lower rank wins a tie. No two of the first 2³² rows share a rank.
    #[inline]
    pub(crate) fn rank(self, row: usize) -> u32 {
        match self {
            Self::ByRow => row as u32,
            // Each step can be undone. The offset keeps row 0 from coming first.
            Self::Shuffled => (0..3).fold((row as u32).wrapping_add(0x7f4a_7c15), |bits, _| {
                let bits = bits.wrapping_mul(0x9e37_79b9);
                bits ^ bits >> 15
            }),
        }
    }
}
