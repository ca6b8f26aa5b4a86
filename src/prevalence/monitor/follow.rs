//! How far a policy should follow the estimate.
//!
//! A wrong share costs more than a stale one, so the fallback share is kept until the served rows
//! reject it. Distances are square roots of the deviance, and so roughly in standard errors.

use super::reference::Reference;
use crate::base::solve::bisect;
use crate::base::special::chi_squared::upper_tail;
use crate::prevalence::mixture::two_classes::BinTable;

/// The share starts to move at this distance from the fallback. It is more than a single test would
/// need, since the test is repeated for every batch.
const EXCLUDED: f64 = 3.0;

/// From this distance on, the share is the estimate.
const BEYOND_DOUBT: f64 = 5.0;

/// The share keeps this far from 0 and 1, so that a class lost in the noise can still be flagged.
const CLEARANCE: f64 = 2.0;

/// An estimate whose mixture has a lower p-value is not followed. The alarm needs far stronger
/// evidence, and until then a drifted class looks like a change of prevalence.
const POOR_FIT: f64 = 0.05;

/// The share to decide by: the fallback, the `estimate` from `table`, or one between.
pub(super) fn share(reference: &Reference, table: &BinTable, estimate: f64) -> f64 {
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
