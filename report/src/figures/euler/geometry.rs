//! Circles, and the zones into which they cut the plane.

use std::collections::BTreeSet;
use std::f64::consts::{PI, TAU};
use std::ops::{Add, AddAssign, Mul, Sub};

/// The circles that a point is inside, one bit each.
pub type Zone = u32;

pub fn has(zone: Zone, circle: usize) -> bool {
    zone >> circle & 1 == 1
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point(pub f64, pub f64);

impl Point {
    pub fn towards(angle: f64) -> Self {
        Self(angle.cos(), angle.sin())
    }

    pub fn length(self) -> f64 {
        (self.0 * self.0 + self.1 * self.1).sqrt()
    }

    pub fn direction(self) -> Self {
        if self.length() < 1e-9 { Self(1.0, 0.0) } else { self * self.length().recip() }
    }

    pub fn angle(self) -> f64 {
        self.1.atan2(self.0).rem_euclid(TAU)
    }

    pub fn turned(self, angle: f64) -> Self {
        Self::towards(self.angle() + angle) * self.length()
    }
}

impl Add for Point {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1)
    }
}

impl AddAssign for Point {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Point {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0, self.1 - other.1)
    }
}

impl Mul<f64> for Point {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self(self.0 * factor, self.1 * factor)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Circle {
    pub centre: Point,
    pub radius: f64,
}

impl Circle {
    /// How far `point` is on the wanted side of the rim. Negative on the other side.
    pub fn margin(self, point: Point, inside: bool) -> f64 {
        let depth = self.radius - (point - self.centre).length();
        if inside { depth } else { -depth }
    }

    pub fn rim(self, angle: f64) -> Point {
        self.centre + Point::towards(angle) * self.radius
    }

    pub fn crossings(self, other: Self) -> Option<[Point; 2]> {
        let between = other.centre - self.centre;
        let (distance, along) = (between.length(), between.direction());
        let foot = (distance.powi(2) + self.radius.powi(2) - other.radius.powi(2)) / (2.0 * distance);
        let rise = Some(self.radius.powi(2) - foot.powi(2)).filter(|square| *square > 0.0)?.sqrt();
        Some([rise, -rise].map(|rise| self.centre + along * foot + Point(-along.1, along.0) * rise))
    }

    pub fn corners(self) -> [Point; 2] {
        [-self.radius, self.radius].map(|reach| self.centre + Point(reach, reach))
    }
}

/// The top left and the bottom right corner of the box around `points`.
pub fn bounds(points: impl IntoIterator<Item = Point>) -> [Point; 2] {
    points.into_iter().fold([Point(f64::MAX, f64::MAX), Point(f64::MIN, f64::MIN)], |[low, high], point| {
        [Point(low.0.min(point.0), low.1.min(point.1)), Point(high.0.max(point.0), high.1.max(point.1))]
    })
}

pub fn zone_at(circles: &[Circle], point: Point) -> Zone {
    circles.iter().enumerate().map(|(index, circle)| Zone::from(circle.margin(point, true) > 0.0) << index).sum()
}

/// The radius of the largest disc around `point` that lies in `zone`.
pub fn clearance(circles: &[Circle], zone: Zone, point: Point) -> f64 {
    circles.iter().enumerate().map(|(index, circle)| circle.margin(point, has(zone, index))).fold(f64::MAX, f64::min)
}

/// A piece of a rim, no longer than half of it, that no other rim crosses. It runs clockwise on the page.
#[derive(Clone, Copy)]
pub struct Arc {
    pub from: Point,
    pub to: Point,
    pub radius: f64,
    pub inside: Zone,
    pub outside: Zone,
}

pub fn arcs(circles: &[Circle]) -> Vec<Arc> {
    let mut arcs = Vec::new();
    for (index, circle) in circles.iter().enumerate() {
        let others = circles.iter().enumerate().filter(|(other, _)| *other != index);
        let crossings = others.filter_map(|(_, other)| circle.crossings(*other)).flatten();
        let mut angles: Vec<_> = crossings.map(|point| (point - circle.centre).angle()).chain([0.0, PI, TAU]).collect();
        angles.sort_by(f64::total_cmp);
        arcs.extend(angles.windows(2).filter(|pair| pair[1] - pair[0] > 1e-9).map(|pair| {
            let zone = zone_at(circles, circle.rim((pair[0] + pair[1]) / 2.0));
            let (from, to) = (circle.rim(pair[0]), circle.rim(pair[1]));
            Arc { from, to, radius: circle.radius, inside: zone | 1 << index, outside: zone & !(1 << index) }
        }));
    }
    arcs
}

/// Every zone that has any area, since each borders on some arc.
pub fn zones(circles: &[Circle]) -> BTreeSet<Zone> {
    arcs(circles).iter().flat_map(|arc| [arc.inside, arc.outside]).filter(|zone| *zone != 0).collect()
}
