#include <core/attention/attention.h>
#include <core/model/generation.h>
#include <core/model/model_folder.h>

#include <iomanip>
#include <iostream>

int main() {
    using namespace maskscope;
    try {
        const Matrix embeddings{{1, 0}, {0, 1}, {1, 1}};
        const Attention attention(Scores::fromEmbeddings(embeddings), {Expression("window(2)")});
        std::cout << std::setprecision(2);
        std::cout << "scores\n" << attention.compute(Stage::Scores) << '\n';
        std::cout << "mask\n" << attention.compute(Stage::Mask) << '\n';
        std::cout << "weights\n" << attention.compute(Stage::Weights) << '\n';

        Decoder decoder(loadModel(builtinModelName));
        const Tokenizer& tokenizer = *decoder.model().tokenizer;
        TokenIds tokens = tokenizer.encode("Your journey");
        generate(decoder, tokens, 4);
        std::cout << tokenizer.decode(tokens).toStdString() << '\n';
    } catch (const Error& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
