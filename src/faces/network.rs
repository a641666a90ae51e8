//! Loads and runs the network. No other file knows the runtime.

use std::sync::Arc;

use rten::{Model, ModelOptions, NodeId, RunOptions, ThreadPool, Value, ValueOrView};

use super::boxes::Grid;
use super::input::Input;
use super::shapes;

/// The side of a cell, in pixels, in each of the three grids that YuNet answers with.
const STRIDES: [u32; 3] = [8, 16, 32];
/// The outputs for each grid, named `cls_8` and so on. Those for eyes, nose and mouth are not computed.
const OUTPUTS: [&str; 3] = ["cls", "obj", "bbox"];

pub struct Network {
    model: Model,
    input: NodeId,
    /// All of [`OUTPUTS`] for each of [`STRIDES`] in turn.
    outputs: Vec<NodeId>,
}

impl Network {
    pub fn load(file: &[u8]) -> Result<Self, String> {
        let file = shapes::undeclared(file).ok_or("it is not an ONNX model, or is cut off")?;
        let mut options = ModelOptions::with_all_ops();
        // The optimiser would start a thread for every core, and leave them there.
        options.enable_optimization(false);
        let model = options.load(file).map_err(|cause| format!("it is not an ONNX model that can be run: {cause}"))?;

        let &[input] = model.input_ids() else {
            return Err(format!("it is not a YuNet model: it has {} inputs", model.input_ids().len()));
        };
        let mut outputs = Vec::new();
        for stride in STRIDES {
            for kind in OUTPUTS {
                let name = format!("{kind}_{stride}");
                let lacking = || format!("it is not a YuNet model of 2023 or later: it has no output {name}");
                outputs.push(model.find_node(&name).ok_or_else(lacking)?);
            }
        }
        Ok(Self { model, input, outputs })
    }

    pub fn run(&self, input: Input) -> Result<Vec<Grid>, String> {
        let size = input.size;
        let shape = [1, 3, size.height as usize, size.width as usize];
        let planes = Value::from_shape::<f32>(shape, input.planes).map_err(|cause| cause.to_string())?;
        // The runtime only works in a pool. One thread stands in for the caller, which waits.
        let pool = Arc::new(ThreadPool::with_num_threads(1));
        let options = RunOptions::default().with_thread_pool(Some(pool));
        let inputs = vec![(self.input, ValueOrView::Value(planes))];
        let values = self.model.run(inputs, &self.outputs, Some(options)).map_err(|cause| cause.to_string())?;

        let mut values = values.into_iter();
        let mut grids = Vec::new();
        for stride in STRIDES {
            let cells = size.in_cells(stride);
            let count = cells.area() as usize;
            let classes = numbers(values.next(), [1, count, 1])?;
            let objects = numbers(values.next(), [1, count, 1])?;
            let boxes = numbers(values.next(), [1, count, 4])?;
            grids.push(Grid { stride, columns: cells.width as usize, classes, objects, boxes });
        }
        Ok(grids)
    }
}

fn numbers(output: Option<Value>, expected: [usize; 3]) -> Result<Vec<f32>, String> {
    let output = output.ok_or("an output is missing")?;
    let (shape, numbers) = output.into_shape_vec::<f32, 3>().map_err(|cause| cause.to_string())?;
    if shape != expected {
        return Err(format!("an output has the shape {shape:?} instead of {expected:?}"));
    }
    Ok(numbers)
}
