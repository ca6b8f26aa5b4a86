//! How far a policy should follow the estimate.
//!
//! A wrong share costs more than a stale one, so the fallback share stands until the served
//! rows exclude it. Distances are roots of the deviance, which are about standard errors.

use super::reference::Reference;
use crate::base::solve::bisect;
use crate::base::special::chi_squared::upper_tail;
use crate::prevalence::mixture::two_classes::Table;

/// The share starts to move at this distance from the fallback. It is more than a single test
/// would ask, since the question comes back with every batch.
const EXCLUDED: f64 = 3.0;

/// From this distance on it is the estimate.
const BEYOND_DOUBT: f64 = 5.0;

/// The share keeps this far from 0 and 1, so that a class lost in the noise is still looked for.
const CLEARANCE: f64 = 2.0;

/// A mix with a lower p-value is not followed. The alarm waits for far stronger evidence, and a
/// class that has moved passes for a change of mix until then.
const POOR_FIT: f64 = 0.05;

/// The share to decide by: the fallback, the `estimate` from `table`, or one between.
pub(super) fn share(reference: &Reference, table: &Table, estimate: f64) -> f64 {
    let (usual, best) = (reference.fallback, table.best_share([0.0; 2]));
    let misfit = table.deviance(best);
    let distance = |share: f64| (table.deviance(share) - misfit).max(0.0).sqrt();
    let evidence = distance(usual);
    if evidence <= EXCLUDED || upper_tail(misfit, reference.bins() - 2) < POOR_FIT {
        return usual;
    }
    let falls = best < usual;
    let towards_usual = |by: f64| {
        let (low, high) = (best.min(usual), best.max(usual));
        bisect(low, high, |share| (distance(share) < by) == falls)
    };
    let followed = if evidence < BEYOND_DOUBT {
        towards_usual(EXCLUDED * (BEYOND_DOUBT - evidence) / (BEYOND_DOUBT - EXCLUDED))
    } else {
        estimate
    };
    let noise = (towards_usual(CLEARANCE) - best).abs();
    if falls {
        followed.max(noise).min(usual)
    } else {
        followed.min(1.0 - noise).max(usual)
    }
}
