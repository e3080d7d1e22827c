//! Places circles so that they make exactly the wanted zones, each with room for its label.
//!
//! From a random start, every unmet constraint nudges the circles that it involves. The result is then checked exactly,
//! so a layout is never wrong, only sometimes not found.

use std::collections::BTreeSet;

use super::geometry::{Circle, Point, Zone, bounds, clearance, has, zones};

const MOST_CIRCLES: usize = 7;
/// Added to the radii, in turn, until a layout is found. Larger circles make longer zones, with more room for labels.
const ENLARGEMENTS: [f64; 6] = [0.0, 12.0, 24.0, 36.0, 52.0, 75.0];
const ATTEMPTS: usize = 6;
/// Of this many true layouts, the most compact is kept.
const CANDIDATES: usize = 3;
const ROUNDS: usize = 360;
/// Until this round circles also drift towards a pleasing size and spacing.
const SHAPING_ROUNDS: usize = 240;
const SMALLEST_RADIUS: f64 = 26.0;
/// Kept between rims that must not cross.
const GAP: f64 = 6.0;
/// Asked for beyond each label's room, since the nudges never quite settle.
const SLACK: f64 = 1.5;
/// Width over height.
const SHAPE: f64 = 1.6;

pub struct Wanted {
    pub zone: Zone,
    /// The radius of a disc that holds its label.
    pub room: f64,
}

#[derive(Clone)]
pub struct Layout {
    pub circles: Vec<Circle>,
    /// One for each wanted zone.
    pub labels: Vec<Point>,
}

enum Relation {
    Apart,
    FirstHoldsSecond,
    /// Where two rims cross, four zones meet. These are the zones of the other circles in which all four are wanted.
    Cross(Vec<Zone>),
}

struct Problem<'a> {
    radii: Vec<f64>,
    wanted: &'a [Wanted],
    zones: BTreeSet<Zone>,
    pairs: Vec<(usize, usize, Relation)>,
}

/// `radii` are preferences. No two circles may be in exactly the same zones.
pub fn lay_out(radii: &[f64], wanted: &[Wanted]) -> Option<Layout> {
    let count = radii.len();
    // Circles cut the plane into at most this many parts.
    if count > MOST_CIRCLES || wanted.len() > count * count - count + 1 {
        return None;
    }
    let zones: BTreeSet<_> = wanted.iter().map(|wanted| wanted.zone).collect();
    let pairs = (0..count).flat_map(|first| (0..first).map(move |second| (first, second)));
    let pairs = pairs.map(|(first, second)| relate(&zones, first, second)).collect::<Option<_>>()?;
    let mut problem = Problem { radii: Vec::new(), wanted, zones, pairs };
    let mut random = fastrand::Rng::with_seed(0);
    let found = ENLARGEMENTS.into_iter().find_map(|more| {
        let share = |circle: usize| if problem.crossings(circle) > 1 { 1.0 } else { 0.25 };
        problem.radii = radii.iter().enumerate().map(|(circle, radius)| radius + more * share(circle)).collect();
        let found: Vec<_> = (0..ATTEMPTS).filter_map(|_| problem.attempt(&mut random)).take(CANDIDATES).collect();
        (!found.is_empty()).then_some(found)
    })?;
    let turned =
        found.iter().flat_map(|layout| (0..24).map(move |turn| layout.turned(f64::from(turn * 15).to_radians())));
    let mut best = turned.min_by(|left, right| left.extent().total_cmp(&right.extent()))?;
    best.centre_labels(wanted);
    Some(best)
}

fn relate(zones: &BTreeSet<Zone>, first: usize, second: usize) -> Option<(usize, usize, Relation)> {
    let any =
        |in_first, in_second| zones.iter().any(|zone| (has(*zone, first), has(*zone, second)) == (in_first, in_second));
    let (one, other) = (1 << first, 1 << second);
    let is_wanted = |zone: Zone| zone == 0 || zones.contains(&zone);
    let shared = zones.iter().filter(|zone| has(**zone, first) && has(**zone, second));
    let places: Vec<_> = shared
        .map(|zone| zone ^ one ^ other)
        .filter(|rest| [*rest, rest | one, rest | other].into_iter().all(is_wanted))
        .collect();
    match () {
        () if !any(true, true) => Some((first, second, Relation::Apart)),
        () if !any(false, true) => Some((first, second, Relation::FirstHoldsSecond)),
        () if !any(true, false) => Some((second, first, Relation::FirstHoldsSecond)),
        () => (!places.is_empty()).then_some((first, second, Relation::Cross(places))),
    }
}

impl Problem<'_> {
    fn crossings(&self, circle: usize) -> usize {
        self.pairs
            .iter()
            .filter(|(first, second, relation)| {
                matches!(relation, Relation::Cross(_)) && [*first, *second].contains(&circle)
            })
            .count()
    }

    fn attempt(&self, random: &mut fastrand::Rng) -> Option<Layout> {
        let mut scatter = |reach: f64| Point(random.f64() - 0.5, random.f64() - 0.5) * reach;
        let circles: Vec<_> =
            self.radii.iter().map(|radius| Circle { centre: scatter(300.0), radius: *radius }).collect();
        let middle = |wanted: &Wanted| {
            let own = circles.iter().enumerate().filter(|(index, _)| has(wanted.zone, *index));
            own.fold(Point::default(), |sum, (_, circle)| sum + circle.centre)
                * f64::from(wanted.zone.count_ones()).recip()
        };
        let labels = self.wanted.iter().map(|wanted| middle(wanted) + scatter(20.0)).collect();
        let mut layout = Layout { circles, labels };
        for round in 0..ROUNDS {
            if round < SHAPING_ROUNDS {
                self.shape(&mut layout.circles);
            }
            for (first, second, relation) in &self.pairs {
                enforce(&mut layout.circles, *first, *second, relation);
            }
            for (label, wanted) in layout.labels.iter_mut().zip(self.wanted) {
                for (index, circle) in layout.circles.iter_mut().enumerate() {
                    *label += separate(circle, *label, has(wanted.zone, index), wanted.room + SLACK);
                }
            }
        }
        let fits = |(label, wanted): (&Point, &Wanted)| clearance(&layout.circles, wanted.zone, *label) >= wanted.room;
        (layout.labels.iter().zip(self.wanted).all(fits) && zones(&layout.circles) == self.zones).then_some(layout)
    }

    /// Overlaps shrink to what their labels need, and separate circles gather.
    fn shape(&self, circles: &mut [Circle]) {
        for (circle, radius) in circles.iter_mut().zip(&self.radii) {
            circle.radius += (radius - circle.radius) * 0.05;
        }
        for (first, second, relation) in &self.pairs {
            let pull = match relation {
                Relation::Apart => 0.1,
                Relation::FirstHoldsSecond => 0.0,
                Relation::Cross(_) => -0.6,
            };
            draw_together(circles, *first, *second, pull);
        }
    }
}

fn draw_together(circles: &mut [Circle], first: usize, second: usize, distance: f64) {
    let step = (circles[second].centre - circles[first].centre).direction() * (distance / 2.0);
    circles[first].centre += step;
    circles[second].centre += step * -1.0;
}

fn enforce(circles: &mut [Circle], first: usize, second: usize, relation: &Relation) {
    let (one, other) = (circles[first], circles[second]);
    let distance = (one.centre - other.centre).length();
    match relation {
        Relation::Apart => draw_together(circles, first, second, (distance - one.radius - other.radius - GAP).min(0.0)),
        Relation::FirstHoldsSecond => {
            let excess = (distance + other.radius + GAP - one.radius).max(0.0);
            draw_together(circles, first, second, excess / 2.0);
            circles[first].radius += excess / 2.0;
        }
        Relation::Cross(places) => {
            let others = (0..circles.len()).filter(|index| ![first, second].contains(index));
            for point in one.crossings(other).into_iter().flatten() {
                let shortfall = |place: Zone| -> f64 {
                    others.clone().map(|index| (GAP - circles[index].margin(point, has(place, index))).max(0.0)).sum()
                };
                let nearest = places.iter().min_by(|left, right| shortfall(**left).total_cmp(&shortfall(**right)));
                let place = nearest.copied().unwrap_or_default();
                for index in others.clone() {
                    let step = separate(&mut circles[index], point, has(place, index), GAP) * 0.5;
                    circles[first].centre += step;
                    circles[second].centre += step;
                }
            }
        }
    }
}

/// Moves the circle half of the way to having `point` on the wanted side with `margin` to spare. Returns the step that
/// is left to the point.
fn separate(circle: &mut Circle, point: Point, inside: bool, margin: f64) -> Point {
    let shortfall = (margin - circle.margin(point, inside)).max(0.0) * if inside { 1.0 } else { -1.0 };
    let outwards = (point - circle.centre).direction();
    circle.centre += outwards * (shortfall * 0.35);
    circle.radius = (circle.radius + shortfall * 0.15).max(SMALLEST_RADIUS);
    outwards * (shortfall * -0.5)
}

impl Layout {
    fn turned(&self, angle: f64) -> Self {
        Self {
            circles: self
                .circles
                .iter()
                .map(|circle| Circle { centre: circle.centre.turned(angle), ..*circle })
                .collect(),
            labels: self.labels.iter().map(|label| label.turned(angle)).collect(),
        }
    }

    fn extent(&self) -> f64 {
        let [low, high] = bounds(self.circles.iter().flat_map(|circle| circle.corners()));
        let Point(width, height) = high - low;
        (width / SHAPE).max(height) + height / 4.0
    }

    /// Walks each label to where it is farthest from any rim.
    fn centre_labels(&mut self, wanted: &[Wanted]) {
        for (label, wanted) in self.labels.iter_mut().zip(wanted) {
            let room = |point: &Point| clearance(&self.circles, wanted.zone, *point);
            for stride in (1..=40).rev().map(|step| f64::from(step) / 4.0) {
                let around = (0..24).map(|turn| *label + Point::towards(f64::from(turn * 15).to_radians()) * stride);
                *label =
                    around.chain([*label]).max_by(|left, right| room(left).total_cmp(&room(right))).unwrap_or(*label);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::geometry::zone_at;
    use super::*;

    fn solve(circles: usize, zones: &[Zone]) -> Option<Layout> {
        lay_out(&vec![70.0; circles], &Vec::from_iter(zones.iter().map(|zone| Wanted { zone: *zone, room: 12.0 })))
    }

    /// Looks at pixels, so that it shares nothing with the exact check.
    fn painted(layout: &Layout) -> Vec<Zone> {
        let [low, high] = bounds(layout.circles.iter().flat_map(|circle| circle.corners()));
        let pixels = |low: f64, high: f64| (low as i32..high as i32).step_by(3).map(f64::from);
        let points = pixels(low.0, high.0).flat_map(|x| pixels(low.1, high.1).map(move |y| Point(x, y)));
        let found: BTreeSet<_> = points.map(|point| zone_at(&layout.circles, point)).collect();
        found.into_iter().filter(|zone| *zone != 0).collect()
    }

    #[test]
    fn whatever_circles_can_show_is_usually_found_and_always_true() {
        let mut random = fastrand::Rng::with_seed(7);
        let mut found = 0;
        for _ in 0..20 {
            let mut circle =
                || Circle { centre: Point(random.f64(), random.f64()) * 200.0, radius: 30.0 + random.f64() * 70.0 };
            let zones = Vec::from_iter(zones(&[circle(), circle(), circle(), circle()]));
            if let Some(layout) = solve(4, &zones) {
                assert_eq!(painted(&layout), zones);
                assert!(layout.labels.iter().map(|label| zone_at(&layout.circles, *label)).eq(zones));
                found += 1;
            }
        }
        assert!(found >= 18, "{found} of 20");
    }

    #[test]
    fn three_pairs_need_no_triple() {
        let zones = [1, 2, 3, 4, 5, 6];
        assert_eq!(painted(&solve(3, &zones).unwrap()), zones);
    }

    #[test]
    fn what_circles_cannot_show_is_refused() {
        assert!(solve(4, &Vec::from_iter(1..16)).is_none());
        // Two circles would have to fill a third.
        assert!(solve(3, &[0b011, 0b101]).is_none());
    }
}
