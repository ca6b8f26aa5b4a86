//! Convex quadratics over shares: values of 0 or more that sum to 1.

use super::{Cholesky, dot};

/// A quadratic's curvature along the steps that move only some variables and keep their sum.
#[derive(Debug)]
pub(crate) struct Face {
    /// The variable that absorbs the changes of the others, to keep the sum.
    pivot: usize,
    others: Vec<usize>,
    factor: Cholesky,
    size: usize,
}

impl Face {
    /// Restricts a symmetric row-major matrix to the `free` variables.
    ///
    /// `None` if none is free, or the curvature is not positive along every such step.
    pub(crate) fn new(hessian: &[f64], free: &[bool]) -> Option<Self> {
        let size = free.len();
        let at = |i: usize, j: usize| hessian[i * size + j];
        let mut others: Vec<usize> = (0..size).filter(|&i| free[i]).collect();
        // The pivot's curvature is added to every entry, so the smallest loses the fewest digits.
        let pivot = *others
            .iter()
            .min_by(|&&i, &&j| at(i, i).total_cmp(&at(j, j)))?;
        others.retain(|&i| i != pivot);
        let mut reduced = Vec::with_capacity(others.len() * others.len());
        for &i in &others {
            let offset = at(i, pivot) - at(pivot, pivot);
            reduced.extend(others.iter().map(|&j| at(i, j) - at(pivot, j) - offset));
        }
        let factor = Cholesky::new(reduced, others.len())?;
        Some(Self {
            pivot,
            others,
            factor,
            size,
        })
    }

    /// The step d within the face that minimises ½ dᵀ H d − `pull` · d.
    pub(crate) fn step(&self, pull: &[f64]) -> Vec<f64> {
        let reduced: Vec<f64> = self
            .others
            .iter()
            .map(|&i| pull[i] - pull[self.pivot])
            .collect();
        let mut step = vec![0.0; self.size];
        for (&i, value) in self.others.iter().zip(self.factor.solve(&reduced)) {
            step[i] = value;
            step[self.pivot] -= value;
        }
        step
    }
}

/// The function ½ dᵀ H d − `pull` · d of the step d = x − `origin`.
///
/// Working in steps keeps full precision when the origin is already close to the minimum.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Quadratic<'a> {
    /// Symmetric and row-major.
    pub(crate) hessian: &'a [f64],
    pub(crate) pull: &'a [f64],
    /// A point of the simplex.
    pub(crate) origin: &'a [f64],
}

impl Quadratic<'_> {
    /// The minimum over the simplex, by an active-set method. Its zeros are exact.
    ///
    /// `None` if the function is not strictly convex there.
    pub(crate) fn minimize_on_simplex(&self) -> Option<Vec<f64>> {
        let size = self.origin.len();
        let mut free = vec![true; size];
        // Dropping every negative share at once reaches a good face in a few factorisations.
        let mut point = self.minimize_on_face(&free)?;
        while point.iter().any(|&share| share < 0.0) {
            free = support(&point);
            point = self.minimize_on_face(&free)?;
        }
        // Each round lowers the function, so only rounding could make a face come round again.
        for _ in 0..8 * size {
            free = support(&point);
            let pull = self.pull_at(&point);
            let level = dot(&pull, &point);
            let entering = (0..size)
                .filter(|&i| !free[i] && pull[i] > level)
                .max_by(|&i, &j| pull[i].total_cmp(&pull[j]));
            let Some(entering) = entering else { break };
            free[entering] = true;
            let mut target = self.minimize_on_face(&free)?;
            if target[entering] <= 0.0 {
                break;
            }
            while let Some((leaving, fraction)) = first_to_reach_zero(&point, &target) {
                for (share, target) in point.iter_mut().zip(&target) {
                    *share = (*share + fraction * (target - *share)).max(0.0);
                }
                (point[leaving], free[leaving]) = (0.0, false);
                target = self.minimize_on_face(&free)?;
            }
            point = target;
        }
        Some(point)
    }

    /// The minimum, of any signs, with a sum of 1 and with 0 for all but the `free` variables.
    fn minimize_on_face(&self, free: &[bool]) -> Option<Vec<f64>> {
        let face = Face::new(self.hessian, free)?;
        let mut point = self.origin.to_vec();
        for i in (0..free.len()).filter(|&i| !free[i]) {
            point[face.pivot] += std::mem::take(&mut point[i]);
        }
        let step = face.step(&self.pull_at(&point));
        point.iter_mut().zip(step).for_each(|(x, d)| *x += d);
        point.iter().all(|x| x.is_finite()).then_some(point)
    }

    /// The negative of the gradient.
    fn pull_at(&self, point: &[f64]) -> Vec<f64> {
        let step: Vec<f64> = point.iter().zip(self.origin).map(|(x, o)| x - o).collect();
        self.hessian
            .chunks_exact(point.len())
            .zip(self.pull)
            .map(|(row, pull)| pull - dot(row, &step))
            .collect()
    }
}

fn support(point: &[f64]) -> Vec<bool> {
    point.iter().map(|&share| share > 0.0).collect()
}

/// The first share to turn negative between `point` and `target`, and how far along that is.
fn first_to_reach_zero(point: &[f64], target: &[f64]) -> Option<(usize, f64)> {
    (0..point.len())
        .filter(|&i| target[i] < 0.0)
        .map(|i| (i, point[i] / (point[i] - target[i])))
        .min_by(|a, b| a.1.total_cmp(&b.1))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::seed::Stream;

    #[test]
    fn meets_the_conditions_for_a_minimum() {
        let mut stream = Stream::new(1, &[]);
        for case in 0..3000 {
            let size = 1 + case % 9;
            let mut draw = |len| -> Vec<f64> { (0..len).map(|_| stream.unit() - 0.5).collect() };
            let (root, pull) = (draw(size * size), draw(size));
            let rows = || root.chunks(size);
            let hessian: Vec<f64> = rows()
                .flat_map(|a| rows().map(move |b| dot(a, b)))
                .collect();
            let origin = vec![1.0 / size as f64; size];
            let quadratic = Quadratic {
                hessian: &hessian,
                pull: &pull,
                origin: &origin,
            };
            let point = quadratic.minimize_on_simplex().unwrap();
            assert!(point.iter().all(|&share| share >= 0.0));
            assert!((point.iter().sum::<f64>() - 1.0).abs() < 1e-12);
            // No vertex lies downhill.
            let pull = quadratic.pull_at(&point);
            let level = dot(&pull, &point);
            assert!(pull.iter().all(|&pull| pull <= level + 1e-12), "{case}");
        }
    }

    #[test]
    fn refuses_a_flat_direction() {
        assert!(Face::new(&[1.0; 4], &[true, true]).is_none());
        assert!(Face::new(&[1.0; 4], &[true, false]).is_some());
    }
}
