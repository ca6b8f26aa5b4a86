//! The manual: pages to read, with nothing to import.

/// A page of `docs`. Of two definitions of a link the first counts, so these replace the file names
/// by which the pages refer to each other.
macro_rules! page {
    ($name:ident, $summary:literal) => {
        #[doc = $summary]
        ///
        /// [guide]: crate::manual::guide
        /// [evidence]: crate::manual::evidence
        /// [estimation]: crate::manual::estimation
        /// [migration]: crate::manual::migration
        /// [interop]: crate::manual::interop
        /// [performance]: crate::manual::performance
        /// [architecture]: crate::manual::architecture
        ///
        #[doc = include_str!(concat!("../docs/", stringify!($name), ".md"))]
        pub mod $name {}
    };
}

page!(guide, "How to do each task, with rare classes.");
page!(
    evidence,
    "What resampling and calibration achieve, and how often guarantees hold."
);
page!(
    estimation,
    "How far prevalence estimates and their intervals can be trusted."
);
page!(
    migration,
    "Coming from imbalanced-learn, scikit-learn and QuaPy."
);
page!(
    interop,
    "Other crates, partitioned data, and saving what you fit."
);
page!(performance, "Time and memory, beside the peers.");
page!(
    architecture,
    "How the crate is built, and how to add a sampler."
);

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
mod readme {}
