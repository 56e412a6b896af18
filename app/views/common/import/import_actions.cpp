#include "app/views/common/import/import_actions.h"

#include "app/views/check/check_settings.h"
#include "app/views/common/scene_edits.h"
#include "app/views/registry.h"
#include "app/widgets/dialogs.h"
#include "core/base/limits.h"
#include "core/formats/files.h"

#include <QClipboard>
#include <QFileInfo>
#include <QGuiApplication>
#include <QUrl>

namespace maskscope {
namespace {

TaskRunner::CompletionCallback createImportCallback(EditorContext editor, const PreparedImport& import) {
    return [=] {
        if (editor.document.applyEdit(tr("Import"), import.apply) && !import.note.isEmpty())
            editor.notifier.reportInfo(import.note);
    };
}

void importBytes(EditorContext editor, const QString& name, const std::function<QByteArray()>& readBytes,
                 std::optional<ImportRole> role) {
    if (!role && editor.getNavigation().viewId == checkViewId)
        role = ImportRole::MaskToCheck;
    editor.tasks.startTask([=](const CancelToken&) -> TaskRunner::CompletionCallback {
        const QByteArray bytes = readBytes();
        const ShapeHint hint = getShapeHint(role.value_or(ImportRole::MaskToCheck));
        const MatrixFile file = MatrixFile::parseBytes(bytes, name, hint);
        const NdArray* namedArray = findArrayForRole(file, role.value_or(ImportRole::MaskToCheck));
        const NdArray& array = namedArray != nullptr ? *namedArray : file.arrays[0];
        const Shape firstIndices(array.getBatchShape(hint).size(), 0);
        const bool isSingleMatrix = file.arrays.size() == 1 && firstIndices.isEmpty();
        const ImportRole likelyRole = role ? *role : inferImportRole(file, array);
        if (isSingleMatrix && (role || likelyRole == ImportRole::MaskToCheck))
            return createImportCallback(editor, prepareImport(file, array, {}, likelyRole));

        const auto onAccept = [=](const ImportSelection& selection) {
            editor.tasks.startTask([=](const CancelToken&) {
                // The role determines whether a table's first row is a header.
                const bool isSameParse = getShapeHint(selection.role) == hint || !isSingleMatrix;
                const MatrixFile parsedFile =
                    isSameParse ? file : MatrixFile::parseBytes(bytes, name, getShapeHint(selection.role));
                return createImportCallback(editor, prepareImport(parsedFile, parsedFile.arrays[selection.arrayIndex],
                                                                  selection.indices, selection.role));
            });
        };
        const auto arrayIndex = static_cast<std::size_t>(&array - file.arrays.data());
        return [=] { showImportDialog(editor, file, {arrayIndex, firstIndices, likelyRole}, onAccept); };
    });
}

/// Whether a paste is meant as a model's text: it is mostly letters, and no matrix.
bool isProse(const QString& text) {
    constexpr qsizetype maxLength = 100'000;
    const auto isLetter = [](QChar character) { return character.isLetter(); };
    return text.size() <= maxLength && 2 * std::ranges::count_if(text, isLetter) > text.size() &&
           !captureError([&] { return MatrixFile::parseBytes(text.toUtf8(), {}); });
}

} // namespace

void importMatrixFile(EditorContext editor, const QString& path, std::optional<ImportRole> role) {
    importBytes(editor, getDisplayName(path), [=] { return readFile(path, maxMatrixFileBytes); }, role);
}

void importMimeData(EditorContext editor, const QMimeData& data) {
    const QString path = data.urls().value(0).toLocalFile();
    if (!path.isEmpty() && QFileInfo(path).isDir())
        applyModel(editor, path);
    else if (!path.isEmpty())
        importMatrixFile(editor, path);
    else if (data.text().trimmed().isEmpty())
        editor.notifier.reportError(
            {tr("There is no text to paste. Copy a printed matrix, or cells from a spreadsheet.")});
    else if (usesModel(editor.getState()) && isProse(data.text()))
        editor.document.applyEdit(tr("Text"),
                                  [&](SceneInput& input) { setInputText(input, data.text().replace("\r\n", "\n")); });
    else
        importBytes(editor, tr("The pasted text"), [text = data.text()] { return text.toUtf8(); }, std::nullopt);
}

void pasteMatrix(EditorContext editor) {
    const QMimeData empty;
    const QMimeData* data = QGuiApplication::clipboard()->mimeData();
    importMimeData(editor, data != nullptr ? *data : empty);
}

void promptForMatrix(EditorContext editor, std::optional<ImportRole> role) {
    showOpenDialog(&editor.window, tr("Open a matrix"), translateText("Matrices (%1)", matrixFilePatterns),
                   [=](const QString& path) { importMatrixFile(editor, path, role); });
}

void applyModel(EditorContext editor, const QString& name) {
    editor.document.applyEdit(tr("Model"), [&](SceneInput& input) { setModelName(input, name); });
    editor.scheduler.retryEvaluation(); // the scene may have named this model before it was on disk
}

void promptForModelDirectory(EditorContext editor) {
    showDirectoryDialog(&editor.window, tr("Open a model's folder"),
                        [=](const QString& path) { applyModel(editor, path); });
}

void downloadModel(EditorContext editor) {
    showDownloadDialog(&editor.window, /*hubId=*/{}, [=](const QString& hubId) { applyModel(editor, hubId); });
}

} // namespace maskscope
