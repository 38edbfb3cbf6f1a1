//! The races as a bar chart in SVG.

use crate::measure::milliseconds;
use crate::peers::Race;

/// In pixels: the height of a line, where the bars start, and the length of each job's longest.
const LINE: usize = 17;
const LEFT: f64 = 110.0;
const LONGEST: f64 = 440.0;

pub fn draw(races: &[Race]) -> String {
    let (mut shapes, mut y) = (String::new(), 8);
    for Race { job, times } in races {
        y += LINE;
        shapes += &format!("<text x='12' y='{y}' font-weight='bold'>{job}</text>\n");
        let slowest = times.iter().map(|(_, time)| *time).fold(0.0, f64::max);
        for (at, (tool, time)) in times.iter().enumerate() {
            y += LINE;
            let (length, colour) = (LONGEST * time / slowest, if at == 0 { "#1f6feb" } else { "#afb8c1" });
            shapes += &format!(
                "<text x='24' y='{y}'>{tool}</text><rect x='{LEFT}' y='{}' width='{length:.0}' height='13' fill='{colour}'/><text x='{:.0}' y='{y}'>{}</text>\n",
                y - 11,
                LEFT + length + 6.0,
                milliseconds(*time)
            );
        }
        y += LINE / 2;
    }
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='630' height='{}' font-family='sans-serif' font-size='12'>\n<rect width='100%' height='100%' fill='white'/>\n{shapes}</svg>\n",
        y + 8
    )
}
