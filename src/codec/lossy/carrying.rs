//! The output of an arithmetic coder: a long number, to whose end the coder adds.

/// The bits that have left the coder. A carry may still change them.
#[derive(Default)]
pub struct Carrying {
    words: Vec<u32>,
}

/// The number's end: the `WINDOW` bits that the coder adds to, and `count` finished bits above them.
#[derive(Clone, Copy, Default)]
pub struct Pending<const WINDOW: u32> {
    pub low: u64,
    count: u32,
}

impl<const WINDOW: u32> Pending<WINDOW> {
    /// Moves the window on, by at most 16 bits.
    #[inline(always)]
    pub fn shift(&mut self, bits: u32, output: &mut Carrying) {
        self.low <<= bits;
        self.count += bits;
        if self.count >= u32::BITS {
            self.count -= u32::BITS;
            let rest = self.count + WINDOW;
            output.push(self.low >> rest);
            self.low &= (1 << rest) - 1;
        }
    }

    /// The whole number, with the first `window_bits` of the window, and zeros up to the end of a byte.
    pub fn finish(mut self, window_bits: u32, mut output: Carrying) -> Vec<u8> {
        self.shift(window_bits, &mut output);
        let length = 4 * output.words.len() + self.count.div_ceil(8) as usize;
        output.push((self.low >> WINDOW) << (u32::BITS - self.count));
        let mut bytes: Vec<u8> = output.words.iter().flat_map(|word| word.to_be_bytes()).collect();
        bytes.truncate(length);
        bytes
    }
}

impl Carrying {
    /// What lies above the word is carried. It can be more than 1, since AV1's range is wider than its window.
    #[cold]
    #[inline(never)]
    fn push(&mut self, word: u64) {
        let mut carry = word >> u32::BITS;
        for earlier in self.words.iter_mut().rev() {
            let sum = u64::from(*earlier) + carry;
            *earlier = sum as u32;
            carry = sum >> u32::BITS;
            if carry == 0 {
                break;
            }
        }
        self.words.push(word as u32);
    }
}
