//! Turns heat into colour and thickness.
//!
//! Hotter is always darker, so the scale reads the same without hue.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Colour([u8; 3]);

pub const PAPER: Colour = hex(0xffffff);
pub const INK: Colour = hex(0x1f2933);
pub const MUTED: Colour = hex(0x52606d);
pub const RULE: Colour = hex(0xd9dee3);
/// Blue stays apart from the warm scale in every common kind of colour blindness.
pub const LOOP: Colour = hex(0x1c64c8);
const BLACK: Colour = hex(0x000000);
const IDLE_FILL: Colour = hex(0xf3f5f7);
const IDLE_LINE: Colour = hex(0x9aa5b1);

pub const FILLS: [Colour; 5] =
    [hex(0xfff8dc), hex(0xfedf94), hex(0xfca956), hex(0xea6238), hex(0x9e1528)];
/// The pale fills would vanish as lines.
const LINES: [Colour; 3] = [hex(0x968f85), hex(0xc4702c), hex(0x9e1528)];
const BACK_LINES: [Colour; 2] = [hex(0x5b95e0), hex(0x1556b0)];

const fn hex(value: u32) -> Colour {
    Colour([(value >> 16) as u8, (value >> 8) as u8, value as u8])
}

impl fmt::Display for Colour {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [red, green, blue] = self.0;
        write!(out, "#{red:02x}{green:02x}{blue:02x}")
    }
}

impl Colour {
    fn mix(self, other: Self, share: f64) -> Self {
        let part =
            |at: usize| f64::from(self.0[at]) * (1.0 - share) + f64::from(other.0[at]) * share;
        Self([0, 1, 2].map(|at| part(at).round() as u8))
    }

    /// As WCAG 2 defines it.
    fn luminance(self) -> f64 {
        let [red, green, blue] = self.0.map(|part| match f64::from(part) / 255.0 {
            part @ ..=0.04045 => part / 12.92,
            part => ((part + 0.055) / 1.055).powf(2.4),
        });
        0.2126 * red + 0.7152 * green + 0.0722 * blue
    }

    fn contrast(self, other: Self) -> f64 {
        let ratio = (self.luminance() + 0.05) / (other.luminance() + 0.05);
        ratio.max(1.0 / ratio)
    }
}

fn along(stops: &[Colour], heat: f64) -> Colour {
    let place = heat * (stops.len() - 1) as f64;
    let below = (place as usize).min(stops.len() - 2);
    stops[below].mix(stops[below + 1], place - below as f64)
}

pub fn fill(heat: Option<f64>) -> Colour {
    heat.map_or(IDLE_FILL, |heat| along(&FILLS, heat))
}

pub fn border(heat: Option<f64>) -> Colour {
    heat.map_or(IDLE_LINE, |_| fill(heat).mix(BLACK, 0.25))
}

/// For text on the fill of that heat.
pub fn text(heat: Option<f64>) -> Colour {
    match heat {
        None => MUTED,
        _ if fill(heat).contrast(BLACK) >= fill(heat).contrast(PAPER) => BLACK,
        _ => PAPER,
    }
}

pub fn line(heat: Option<f64>, is_back: bool) -> Colour {
    if is_back {
        along(&BACK_LINES, heat.unwrap_or(0.0))
    } else {
        heat.map_or(IDLE_LINE, |heat| along(&LINES, heat))
    }
}

/// Of an edge, in pixels.
pub fn thickness(heat: Option<f64>) -> f64 {
    heat.map_or(1.0, |heat| 1.2 + 3.0 * heat * heat)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hotter_is_darker_and_text_is_readable() {
        let heats: Vec<_> = (0..=200).map(|step| Some(f64::from(step) / 200.0)).collect();
        assert!(heats.is_sorted_by(|&cold, &hot| fill(cold).luminance() >= fill(hot).luminance()));
        for heat in heats.into_iter().chain([None]) {
            assert!(text(heat).contrast(fill(heat)) >= 4.5, "{heat:?}");
        }
    }
}
