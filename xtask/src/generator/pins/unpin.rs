//! Letting go of something released, which breaks the programs that use it.

use indexmap::IndexSet;

use super::spelling::UNPINNED;
use super::{ModelPin, OperationPin, Pins};
use crate::generator::model::path_pattern;

impl Pins {
    /// Unpins the method, route or model called `name`. Returns all that is no longer pinned.
    pub fn unpin(&mut self, name: &str) -> Vec<String> {
        let used_before = self.models_in_use();
        let mut gone = Vec::new();
        self.operations.retain(|route, pin| {
            let is_it = pin.name == name || path_pattern(route) == path_pattern(name);
            if is_it {
                gone.extend(pin.lineage().map(|pin| pin.name.clone()));
            } else {
                gone.extend(pin.drop_replaced(name).then(|| name.to_owned()));
            }
            !is_it
        });

        // A model that holds an unpinned one cannot stay as it was released.
        let mut models: IndexSet<_> =
            self.models.keys().filter(|it| *it == name).cloned().collect();
        let mut next = 0;
        while let Some(inner) = models.get_index(next).cloned() {
            let holders = self.models.iter().filter(|(_, pin)| pin.names().any(|it| it == inner));
            models.extend(holders.map(|(holder, _)| holder.clone()));
            next += 1;
        }
        self.operations.values_mut().for_each(|pin| pin.let_go_of(&models));
        self.models.retain(|name, _| !models.contains(name));

        // Nor can one be found in the document any more if only these led to it.
        let used_now = self.models_in_use();
        models.extend(used_before.difference(&used_now).cloned());
        self.models.retain(|name, _| !models.contains(name));
        gone.extend(models);
        gone
    }

    fn models_in_use(&self) -> IndexSet<String> {
        let methods = self.operations.values().flat_map(OperationPin::lineage);
        let types = methods.flat_map(|it| {
            it.arguments.values().chain([&it.body, &it.params, &it.answer].into_iter().flatten())
        });
        let placed = self.models.iter().filter(|(_, pin)| pin.schema.is_some());
        let mut used: IndexSet<_> =
            types.flat_map(|ty| names_in(ty)).chain(placed.map(|(name, _)| &**name)).collect();
        let mut next = 0;
        while let Some(&name) = used.get_index(next) {
            used.extend(self.models.get(name).into_iter().flat_map(ModelPin::names));
            next += 1;
        }
        used.into_iter().filter(|name| self.models.contains_key(*name)).map(Into::into).collect()
    }
}

impl OperationPin {
    fn drop_replaced(&mut self, name: &str) -> bool {
        match self.replaces.take_if(|older| older.name == name) {
            Some(dropped) => {
                self.replaces = dropped.replaces;
                true
            }
            None => self.replaces.as_mut().is_some_and(|older| older.drop_replaced(name)),
        }
    }

    /// The method keeps its name and its other types.
    fn let_go_of(&mut self, models: &IndexSet<String>) {
        let mentions = |ty: &str| names_in(ty).any(|name| models.contains(name));
        self.paging.take_if(|_| self.answer.as_deref().is_some_and(mentions));
        let others = [&mut self.body, &mut self.params, &mut self.answer].into_iter().flatten();
        for ty in self.arguments.values_mut().chain(others).filter(|ty| mentions(ty)) {
            UNPINNED.clone_into(ty);
        }
        self.replaces.iter_mut().for_each(|older| older.let_go_of(models));
    }
}

impl ModelPin {
    /// The names in the types of its fields and cases.
    fn names(&self) -> impl Iterator<Item = &str> {
        let fields = self.fields.values().filter_map(|field| field.splitn(3, ' ').nth(2));
        fields.chain(self.cases.iter().flatten().map(|(_, case)| &*case.ty)).flat_map(names_in)
    }
}

fn names_in(ty: &str) -> impl Iterator<Item = &str> {
    ty.split(|c: char| !c.is_alphanumeric() && c != '_')
}
