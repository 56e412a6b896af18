#pragma once

#include "app/views/common/import/import.h"
#include "app/widgets/editor_context.h"

#include <QMimeData>

namespace maskscope {

struct ImportSelection {
    std::size_t arrayIndex = 0;
    Shape indices = {};
    ImportRole role = ImportRole::MaskToCheck;
};

/// Lets the user select a matrix of `file` and its role, starting from `selection`.
void showImportDialog(EditorContext editor, const MatrixFile& file, const ImportSelection& selection,
                      const std::function<void(const ImportSelection&)>& onAccept);

// Files are read off the GUI thread. If the role or the matrix is ambiguous, the import dialog opens.

void importMatrixFile(EditorContext editor, const QString& path, std::optional<ImportRole> role = {});
/// A paste or a drop: text, a matrix file or a model's directory.
void importMimeData(EditorContext editor, const QMimeData& data);
void pasteMatrix(EditorContext editor);

void promptForMatrix(EditorContext editor, std::optional<ImportRole> role = {});
/// Makes `name`, a directory or a downloaded hub id, the scene's model.
void applyModel(EditorContext editor, const QString& name);
void promptForModelDirectory(EditorContext editor);
void downloadModel(EditorContext editor);

} // namespace maskscope
