//! Finds faces in a reduced copy of a picture, with a YuNet model that the user brings.

mod boxes;
mod input;
mod network;
mod shapes;
#[cfg(test)]
mod tests;

use std::fmt;
use std::panic::catch_unwind;

use sha2::{Digest, Sha256};

use self::boxes::Candidate;
use self::input::Input;
use self::network::Network;
use crate::model::{Channels, Error, FaceFinder, Pixels, Result, Size, Window};

/// The longest side of the copy that is searched. Faces of about 10 of its pixels and more are found.
pub const SIDE: u32 = 512;
/// About how long one search of a square copy takes.
pub const NANOSECONDS: u64 = 50_000_000;
/// The most memory that one search takes.
pub const BYTES: u64 = 32 << 20;

/// YuNet learnt from faces of up to 300 pixels. Those that fill the frame are sought again, at no more than this size.
const CLOSE_UP_SIDE: u32 = 128;
/// How much of the copy's longest side a face must span for that second search to count.
const CLOSE_UP_SHARE: f64 = 0.4;

/// Neither square nor the size that the file declares, as real pictures are not.
const TRIAL_SIZE: Size = Size::new(96, 64);
const GIT_LFS_POINTER: &[u8] = b"version https://git-lfs";

/// A loaded model. Any number of threads may search with it at once, and each keeps one core busy.
pub struct Detector {
    network: Network,
    digest: [u8; 32],
}

impl Detector {
    /// Reads an ONNX file and tries it once. The error says what is wrong, and is worded to follow the file's name.
    pub fn load(file: &[u8]) -> Result<Self, String> {
        if file.starts_with(GIT_LFS_POINTER) {
            return Err("it is a Git LFS pointer; download the model itself, which has 200 to 350 kB".to_owned());
        }
        let network = catch_unwind(|| load_and_try(file)).map_err(|_| "it is a damaged ONNX model".to_owned())??;
        Ok(Self { network, digest: Sha256::digest(file).into() })
    }

    /// Searches a copy that has one pixel for each `reduction` x `reduction` of the picture.
    fn search(&self, picture: &Pixels, reduction: u32) -> Result<Vec<Candidate>> {
        let grids = self.network.run(Input::new(picture, reduction));
        let grids = grids.map_err(|cause| Error::internal(format!("the face model failed: {cause}")))?;
        Ok(grids.iter().flat_map(|grid| boxes::decode(grid, reduction, picture.size)).collect())
    }
}

impl FaceFinder for Detector {
    fn side(&self) -> u32 {
        SIDE
    }

    /// The faces in `picture`, in its pixels and within it. The surest come first, and there are at most 100.
    fn find(&self, picture: &Pixels) -> Result<Vec<Window>> {
        let mut candidates = self.search(picture, 1)?;
        let side = picture.size.longest_side();
        if side > 2 * CLOSE_UP_SIDE {
            let least = CLOSE_UP_SHARE * f64::from(side);
            let found = self.search(picture, side.div_ceil(CLOSE_UP_SIDE))?;
            candidates.extend(found.into_iter().filter(|it| it.window.width.max(it.window.height) >= least));
        }
        Ok(boxes::suppress(candidates))
    }

    fn bytes(&self) -> u64 {
        BYTES
    }

    fn nanoseconds(&self) -> u64 {
        NANOSECONDS
    }

    /// The SHA-256 of the model's file.
    fn digest(&self) -> [u8; 32] {
        self.digest
    }
}

impl fmt::Debug for Detector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Detector({})", hex::encode(self.digest))
    }
}

fn load_and_try(file: &[u8]) -> Result<Network, String> {
    let network = Network::load(file)?;
    let blank = Pixels::zeroed(TRIAL_SIZE, Channels::Rgb);
    network.run(Input::new(&blank, 1)).map_err(|cause| format!("it does not run as a YuNet model does: {cause}"))?;
    Ok(network)
}
