//! Makes OpenCL C of the host's inverse transforms, so that the two cannot differ.

use crate::codec::avif::av1::butterflies::{Butterflies, LISTED, Step};
use crate::codec::avif::av1::mode::DCT;

/// Defines `inverse_dct_4` and its like. Each works in place, on a line of local memory.
pub fn functions() -> String {
    LISTED.map(|(kind, side)| function(kind, side)).concat()
}

fn function(kind: u8, side: usize) -> String {
    let Butterflies { inputs, steps, outputs } = Butterflies::new(kind, side);
    let name = if kind == DCT { "dct" } else { "adst" };
    let mut lines = vec![format!("void inverse_{name}_{side}(local int *line, int stride) {{"), "int a, b;".into()];
    lines.extend(inputs.iter().enumerate().map(|(place, input)| format!("int t{place} = line[{input} * stride];")));
    lines.extend(steps.into_iter().map(statements));
    let store =
        |(result, (place, sign)): (usize, &(usize, i32))| format!("line[{result} * stride] = {sign} * t{place};");
    lines.extend(outputs.iter().enumerate().map(store));
    lines.push("}\n".into());
    lines.join("\n")
}

fn statements(step: Step) -> String {
    match step {
        Step::Rotate { a, b, cosine, sine, targets: [first, second] } => format!(
            "a = t{a}; b = t{b}; \
             t{first} = (a * {cosine} - b * {sine} + 2048) >> 12; \
             t{second} = (a * {sine} + b * {cosine} + 2048) >> 12;"
        ),
        Step::Hadamard { a, b } => format!(
            "a = t{a}; b = t{b}; \
             t{a} = clamp(a + b, SHRT_MIN, SHRT_MAX); \
             t{b} = clamp(a - b, SHRT_MIN, SHRT_MAX);"
        ),
    }
}
