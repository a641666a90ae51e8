//! Chooses the palette's colours: it splits the group with the most error until there are enough, then refines them by
//! k-means.

use super::MOST_COLORS;
use super::shade::{Opacity, Point, Shade, Sum, color_of, point_of, squared_differences, squared_distance};

/// Five more take another 1% or 2% off the error.
const REFINING_ROUNDS: usize = 3;

/// Gives each shade an entry of its own. Each must be a single colour.
pub fn keep_all(shades: &mut [Shade]) -> Vec<[u8; 4]> {
    for (entry, shade) in shades.iter_mut().enumerate() {
        shade.entry = entry;
    }
    shades.iter().map(|shade| shade.cell.to_le_bytes()).collect()
}

/// Gives each shade the nearest of the colours returned. Both are sorted by opacity.
pub fn find(shades: &mut [Shade]) -> Vec<[u8; 4]> {
    let mut centres = split_into_groups(shades);
    for _ in 0..REFINING_ROUNDS {
        assign_nearest(shades, &centres);
        move_to_means(&mut centres, shades);
    }
    for centre in &mut centres {
        centre.point = point_of(color_of(centre.point));
    }
    assign_nearest(shades, &centres);
    centres.iter().map(|centre| color_of(centre.point)).collect()
}

struct Centre {
    point: Point,
    opacity: Opacity,
}

/// One or more shades of one opacity.
struct Group<'a> {
    shades: &'a mut [Shade],
    mean: Point,
    /// The squared differences of its pixels from the mean, along each axis.
    errors: [f64; 4],
}

impl<'a> Group<'a> {
    fn new(shades: &'a mut [Shade]) -> Self {
        let mut points = Sum::default();
        for shade in shades.iter() {
            points.include(shade.point, shade.pixels);
        }
        let mean = points.mean().unwrap_or_default();
        let mut errors = Sum::default();
        for shade in shades.iter() {
            errors.include(squared_differences(shade.point, mean), shade.pixels);
        }
        Self { shades, mean, errors: errors.total }
    }

    fn error(&self) -> f64 {
        self.errors.iter().sum()
    }

    /// Cuts two or more shades at their mean, across the axis with the most error.
    fn split(self) -> [Self; 2] {
        let Self { shades, mean, errors } = self;
        let axis = (0..errors.len()).max_by(|&one, &other| errors[one].total_cmp(&errors[other])).unwrap_or_default();
        let mut below = 0;
        for index in 0..shades.len() {
            if shades[index].point[axis] <= mean[axis] {
                shades.swap(below, index);
                below += 1;
            }
        }
        // Rounding could leave one side empty.
        let cut = below.clamp(1, shades.len() - 1);
        let (low, high) = shades.split_at_mut(cut);
        [Self::new(low), Self::new(high)]
    }
}

fn split_into_groups(shades: &mut [Shade]) -> Vec<Centre> {
    let mut groups: Vec<Group<'_>> =
        shades.chunk_by_mut(|one, other| one.opacity == other.opacity).map(Group::new).collect();
    while groups.len() < MOST_COLORS {
        let divisible = (0..groups.len()).filter(|&index| groups[index].shades.len() > 1);
        let worst = divisible.max_by(|&one, &other| groups[one].error().total_cmp(&groups[other].error()));
        let Some(worst) = worst else { break };
        let halves = groups.swap_remove(worst).split();
        groups.extend(halves);
    }
    groups.sort_by_key(|group| group.shades[0].opacity);

    let mut centres = Vec::with_capacity(groups.len());
    for (entry, group) in groups.into_iter().enumerate() {
        centres.push(Centre { point: group.mean, opacity: group.shades[0].opacity });
        for shade in group.shades {
            shade.entry = entry;
        }
    }
    centres
}

struct Neighbour {
    entry: usize,
    /// The squared distance to halfway there. A shade within that of its own centre cannot be nearer to this one.
    halfway: f64,
}

fn assign_nearest(shades: &mut [Shade], centres: &[Centre]) {
    let mut reaches = vec![0.0_f64; centres.len()];
    for shade in shades.iter() {
        reaches[shade.entry] = reaches[shade.entry].max(squared_distance(shade.point, centres[shade.entry].point));
    }
    let neighbours: Vec<Vec<Neighbour>> =
        centres.iter().zip(reaches).map(|(centre, reach)| neighbours_within(reach, centre, centres)).collect();

    for shade in shades {
        let from_own = squared_distance(shade.point, centres[shade.entry].point);
        let candidates = &neighbours[shade.entry];
        let mut least = from_own;
        for neighbour in candidates.iter().take_while(|neighbour| neighbour.halfway < from_own) {
            let distance = squared_distance(shade.point, centres[neighbour.entry].point);
            if distance < least {
                least = distance;
                shade.entry = neighbour.entry;
            }
        }
    }
}

/// The centres of its own opacity that a shade within `reach` of `centre` could be nearer to, the closest first.
fn neighbours_within(reach: f64, centre: &Centre, centres: &[Centre]) -> Vec<Neighbour> {
    let mut neighbours = Vec::new();
    for (entry, other) in centres.iter().enumerate() {
        let halfway = squared_distance(centre.point, other.point) / 4.0;
        if other.opacity == centre.opacity && halfway < reach {
            neighbours.push(Neighbour { entry, halfway });
        }
    }
    neighbours.sort_by(|one, other| one.halfway.total_cmp(&other.halfway));
    neighbours
}

fn move_to_means(centres: &mut [Centre], shades: &[Shade]) {
    let mut sums = vec![Sum::default(); centres.len()];
    for shade in shades {
        sums[shade.entry].include(shade.point, shade.pixels);
    }
    for (centre, sum) in centres.iter_mut().zip(sums) {
        if let Some(mean) = sum.mean() {
            centre.point = mean;
        }
    }
}
