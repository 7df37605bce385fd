-- Starts `cepc lsp` for .cep files. Copy this file to ~/.config/nvim/plugin/.
local group = vim.api.nvim_create_augroup("cep", {})
local client

vim.api.nvim_create_autocmd({ "BufRead", "BufNewFile" }, {
  group = group,
  pattern = "*.cep",
  callback = function(args)
    vim.bo[args.buf].filetype = "cep"
    vim.bo[args.buf].commentstring = "// %s"
    vim.bo[args.buf].omnifunc = "v:lua.vim.lsp.omnifunc"
    local config = { name = "cepc", cmd = { "cepc", "lsp" }, root_dir = vim.fn.getcwd() }
    if vim.lsp.start then
      vim.lsp.start(config)
    else -- Neovim 0.7
      client = client or vim.lsp.start_client(config)
      vim.lsp.buf_attach_client(args.buf, client)
    end
  end,
})
