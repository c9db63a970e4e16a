//! Finds the function that a symbol stands for in a unit.

use llheat_ir::{Callee, Function, Linkage};
use llheat_model::{CompileUnit, Node, base_forms};
use rustc_hash::FxHashMap;

use super::graph::{Body, CallEdge, FunctionId, UnitInfo, UnitKey, key};
use crate::copies::{Copies, Variant};

pub struct Linker<'r, 'a> {
    functions: &'r [Copies<'a>],
    units: &'r FxHashMap<UnitKey, UnitInfo<'a>>,
    /// Each function under its unit, and under none if other units may share it.
    definitions: FxHashMap<(Option<UnitKey>, &'a str), FunctionId>,
    /// Statics of headers, which are summed over the units that include them.
    by_line: FxHashMap<(&'a str, &'a str, u32), FunctionId>,
}

fn line_key<'a>(unit: &'a CompileUnit, function: &'a Function) -> Option<(&'a str, &'a str, u32)> {
    let at = function.position?;
    Some((&function.symbol, &unit.files[at.file.0 as usize].path, at.line))
}

impl<'r, 'a> Linker<'r, 'a> {
    pub fn new(functions: &'r [Copies<'a>], units: &'r FxHashMap<UnitKey, UnitInfo<'a>>) -> Self {
        let (mut definitions, mut by_line) = (FxHashMap::default(), FxHashMap::default());
        for (at, copies) in functions.iter().enumerate() {
            for &Variant { unit, profile, .. } in &copies.variants {
                let (id, function) = (Node::new(at), &profile.function);
                definitions.insert((Some(key(unit)), function.symbol.as_str()), id);
                let shared = (None, function.symbol.as_str());
                match function.linkage {
                    Linkage::Local if units.len() == 1 => {}
                    Linkage::Local => by_line.extend(line_key(unit, function).map(|key| (key, id))),
                    Linkage::External => _ = definitions.insert(shared, id),
                    _ => _ = definitions.entry(shared).or_insert(id),
                }
            }
        }
        Self { functions, units, definitions, by_line }
    }

    pub fn edges(&self, caller: FunctionId) -> Vec<CallEdge<'a>> {
        let mut edges = Vec::new();
        for (variant, &Variant { unit, profile, .. }) in (0..).zip(&self.functions[caller].variants)
        {
            let info = &self.units[&key(unit)];
            for (block, code) in profile.function.blocks.iter().enumerate() {
                for call in &code.calls {
                    let body = match &call.callee {
                        Callee::Assembly => continue,
                        Callee::Direct(symbol) if symbol.starts_with("llvm.") => continue,
                        Callee::Direct(symbol) => self.body(unit, info, symbol).or_else(|| {
                            base_forms(symbol).find_map(|base| self.body(unit, info, &base))
                        }),
                        Callee::Indirect => None,
                    };
                    edges.push(CallEdge { caller, variant, block: Node::new(block), call, body });
                }
            }
        }
        edges
    }

    fn body(&self, unit: &'a CompileUnit, info: &UnitInfo<'a>, symbol: &str) -> Option<Body<'a>> {
        let home = |unit| self.definitions.get(&(unit, symbol)).copied();
        if let Some(&function) = info.defined.get(symbol) {
            let id = match function.linkage {
                Linkage::Local => home(Some(key(unit)))
                    .or_else(|| self.by_line.get(&line_key(unit, function)?).copied()),
                Linkage::Interposable => home(None),
                _ => home(Some(key(unit))).or_else(|| home(None)),
            };
            return Some(Body { id, function, unit, is_in_same_module: true });
        }
        let id = home(None)?;
        let Variant { unit, profile, .. } = self.functions[id].variants[0];
        // Neither defined nor declared: the module's own copy was dropped in favour of this one.
        let is_in_same_module =
            info.declared.as_ref().is_some_and(|declared| !declared.contains(symbol));
        Some(Body { id: Some(id), function: &profile.function, unit, is_in_same_module })
    }
}
