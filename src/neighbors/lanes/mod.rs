//! The few vector operations that the kernels need, and the one place that knows `fearless_simd`.

#[cfg(feature = "simd")]
mod detected;
mod operations;
#[cfg(any(test, not(feature = "simd")))]
mod portable;

pub(super) use operations::{Kernel, Lanes};

/// An instruction set that this processor has.
#[derive(Debug, Clone, Copy)]
pub(super) enum InstructionSet {
    #[cfg(any(test, not(feature = "simd")))]
    Portable,
    #[cfg(feature = "simd")]
    Detected(fearless_simd::Level),
}

impl InstructionSet {
    pub(super) fn best() -> Self {
        #[cfg(feature = "simd")]
        return Self::Detected(fearless_simd::Level::new());
        #[cfg(not(feature = "simd"))]
        Self::Portable
    }

    #[cfg(test)]
    pub(super) fn all() -> Vec<Self> {
        #[cfg(all(feature = "simd", target_arch = "x86_64"))]
        let lower = {
            use fearless_simd::{Level, Simd};
            let best = Level::new();
            [
                best.as_sse2().map(Simd::level),
                best.as_avx512().and(best.as_avx2()).map(Simd::level),
            ]
            .map(|level| level.map(Self::Detected))
        };
        #[cfg(not(all(feature = "simd", target_arch = "x86_64")))]
        let lower: [Option<Self>; 0] = [];
        let lower = lower.into_iter().flatten();
        lower.chain([Self::Portable, Self::best()]).collect()
    }

    /// The number of `i32` in a vector.
    pub(super) fn width(self) -> usize {
        struct Width;
        impl Kernel for Width {
            type Output = usize;

            fn run<L: Lanes>(self, _: L) -> usize {
                L::WIDTH
            }
        }
        self.run(Width)
    }

    pub(super) fn run<K: Kernel>(self, kernel: K) -> K::Output {
        match self {
            #[cfg(any(test, not(feature = "simd")))]
            Self::Portable => kernel.run(portable::Portable),
            #[cfg(feature = "simd")]
            Self::Detected(level) => detected::run(level, kernel),
        }
    }
}
