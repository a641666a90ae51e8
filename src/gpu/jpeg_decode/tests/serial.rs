//! A plain baseline decoder, a bit at a time as T.81 F.2 describes it, to hold the kernels against.

use crate::codec::jpeg::{HuffmanTable, Structure};

struct Bits<'a> {
    bytes: &'a [u8],
    current: u8,
    left: u32,
}

impl Bits<'_> {
    fn bit(&mut self) -> i32 {
        if self.left == 0 {
            self.current = self.bytes[0];
            self.left = 8;
            self.bytes = &self.bytes[if self.current == 0xFF { 2 } else { 1 }..];
        }
        self.left -= 1;
        i32::from(self.current >> self.left & 1)
    }

    fn symbol(&mut self, table: &HuffmanTable) -> u8 {
        let mut code = 0;
        let mut first = 0;
        let mut index = 0;
        for count in table.counts.map(i32::from) {
            code = 2 * code + self.bit();
            if code - first < count {
                return table.symbols[(index + code - first) as usize];
            }
            index += count;
            first = 2 * (first + count);
        }
        panic!("a code that the table lacks");
    }

    fn value(&mut self, size: u8) -> i16 {
        let raw = (0..size).fold(0, |raw, _| 2 * raw + self.bit());
        (if 2 * raw < 1 << size { raw - (1 << size) + 1 } else { raw }) as i16
    }
}

/// Every block in the order of the scan, in zigzag order.
pub fn coefficients(file: &[u8], jpeg: &Structure) -> Vec<[i16; 64]> {
    let alone = jpeg.components.len() == 1;
    let (h, v) =
        if alone { (1, 1) } else { jpeg.components.iter().fold((1, 1), |(h, v), it| (it.h.max(h), it.v.max(v))) };
    let mut bits = Bits { bytes: &file[jpeg.data_offset..], current: 0, left: 0 };
    let mut blocks = Vec::new();
    let mut predictions = [0; 3];
    for mcu in 0..jpeg.size.width.div_ceil(8 * h) * jpeg.size.height.div_ceil(8 * v) {
        if mcu > 0 && mcu.is_multiple_of(jpeg.tables.restart_interval) {
            bits.bytes = &bits.bytes[2..];
            bits.left = 0;
            predictions = [0; 3];
        }
        for ((component, part), prediction) in jpeg.components.iter().zip(&jpeg.first_scan.parts).zip(&mut predictions)
        {
            for _ in 0..if alone { 1 } else { component.h * component.v } {
                let size = bits.symbol(jpeg.tables.dc[part.dc_table].as_ref().unwrap());
                *prediction += bits.value(size);
                let mut block = [0; 64];
                let mut index = 1;
                block[0] = *prediction;
                while index < 64 {
                    let symbol = bits.symbol(jpeg.tables.ac[part.ac_table].as_ref().unwrap());
                    if symbol == 0 {
                        break;
                    }
                    index += usize::from(symbol >> 4);
                    block[index] = bits.value(symbol & 15);
                    index += 1;
                }
                blocks.push(block);
            }
        }
    }
    blocks
}
