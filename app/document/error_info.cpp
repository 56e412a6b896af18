#include "app/document/error_info.h"

#include "core/mask/expression.h"
#include "core/model/model_folder.h"

namespace maskscope {

ErrorInfo translateCurrentException() {
    try {
        throw;
    } catch (const ExpressionError& error) {
        return {error.getMessage(), error.getCaretSnippet()};
    } catch (const MissingModelError& error) {
        return {.message = error.getMessage(),
                .missingHubId = error.isDownloadable() ? error.getModelName() : QString()};
    } catch (const Error& error) {
        return {error.getMessage()};
    } catch (const std::bad_alloc&) {
        return {tr("There is not enough memory for that.")};
    } catch (const std::exception& error) {
        return {translateText("Internal error in Maskscope: %1", QString::fromUtf8(error.what()))};
    } catch (...) {
        return {tr("Internal error in Maskscope: an exception of unknown type.")};
    }
}

} // namespace maskscope
