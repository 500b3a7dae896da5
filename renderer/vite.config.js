import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';

export default defineConfig({
  base: './',
  plugins: [react()],
  worker: { format: 'es' },
  build: {
    outDir: '../dist/renderer',
    emptyOutDir: true,
    // The first versions with light-dark(), on which the themes rest.
    target: ['chrome123', 'firefox128', 'safari17.5'],
    // The content security policy allows no fonts from data: URLs.
    assetsInlineLimit: 0,
    // The page comes from the user's own machine.
    chunkSizeWarningLimit: 2000,
    // Has V8 compile all functions while the script loads, off the page's thread, and not each at its first call.
    rolldownOptions: { output: { postBanner: '//# allFunctionsCalledOnLoad' } },
  },
});
